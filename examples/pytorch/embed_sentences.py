"""Ranks sentences by how near they are in meaning to the first, with a sentence-transformers model and tokenizers 0.23.

gfxkiln build hf://sentence-transformers/all-MiniLM-L6-v2 --chip cpu:host
python embed_sentences.py all-minilm-l6-v2 cpu:host "How do I bake bread?" "A recipe for rye loaves" "Tax law"
"""

import sys

import gfxkiln
import numpy as np
from tokenizers import Tokenizer

name, chip, *sentences = sys.argv[1:]
bundle = gfxkiln.fetch(name, chip=chip)
model = bundle.load()["model"]

tokenizer = Tokenizer.from_file(str(bundle.files["tokenizer.json"]))
tokenizer.enable_padding()
encoded = tokenizer.encode_batch(sentences)
inputs = {
    "input_ids": [each.ids for each in encoded],
    "attention_mask": [each.attention_mask for each in encoded],
    "token_type_ids": [each.type_ids for each in encoded],
}

outputs = model(**{each["name"]: inputs[each["name"]] for each in model.inputs})
vectors = outputs["sentence_embedding"]
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
for score, sentence in sorted(zip(vectors[1:] @ vectors[0], sentences[1:]))[::-1]:
    print(f"{score:.2f}  {sentence}")
