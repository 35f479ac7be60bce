"""Writes down up to 30 seconds of English from a 16-bit WAV file, with Whisper. It needs transformers, but no PyTorch.

gfxkiln build hf://openai/whisper-tiny --chip cpu:host
python transcribe_speech.py whisper-tiny cpu:host speech.wav
"""

import sys
import wave
from itertools import islice

import gfxkiln
import numpy as np
from greedy import generate
from tokenizers import Tokenizer
from transformers import AutoFeatureExtractor

name, chip, file = sys.argv[1:]
bundle = gfxkiln.fetch(name, chip=chip)
modules = bundle.load()
extractor = AutoFeatureExtractor.from_pretrained(bundle.directory)
tokenizer = Tokenizer.from_file(str(bundle.files["tokenizer.json"]))

with wave.open(file) as sound:
    frames = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
    mono = frames.reshape(-1, sound.getnchannels()).mean(axis=1) / 32768
    times = np.arange(0, len(mono), sound.getframerate() / extractor.sampling_rate)
samples = np.interp(times, np.arange(len(mono)), mono)
features = extractor(
    samples, sampling_rate=extractor.sampling_rate, return_tensors="np"
)

context = modules["encoder"](input_features=features["input_features"])
task = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
prompt = [tokenizer.token_to_id(token) for token in task]
ends = [tokenizer.token_to_id("<|endoftext|>")]
tokens = generate(modules["decoder"], prompt, ends, **context)
print(tokenizer.decode(list(islice(tokens, 200))).strip())
