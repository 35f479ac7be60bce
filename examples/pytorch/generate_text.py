"""Continues a text with a language model and tokenizers 0.23.

gfxkiln build hf://distilbert/distilgpt2 --chip cpu:host
python generate_text.py distilgpt2 cpu:host "The lighthouse keeper"
"""

import json
import sys
from itertools import islice

import gfxkiln
from greedy import generate
from tokenizers import Tokenizer

name, chip, text = sys.argv[1:]
bundle = gfxkiln.fetch(name, chip=chip)
decoder = bundle.load()["decoder"]

tokenizer = Tokenizer.from_file(str(bundle.files["tokenizer.json"]))
end = json.loads(bundle.files["config.json"].read_bytes())["eos_token_id"]
prompt = tokenizer.encode(text).ids
tokens = generate(decoder, prompt, end if isinstance(end, list) else [end])
print(tokenizer.decode([*prompt, *islice(tokens, 32)]))
