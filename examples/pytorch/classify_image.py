"""Names what a picture shows, with an image classifier of transformers. It needs transformers and pillow, but no PyTorch.

gfxkiln build hf://google/vit-base-patch16-224 --chip cpu:host
python classify_image.py vit-base-patch16-224 cpu:host picture.jpg
"""

import json
import sys

import gfxkiln
import numpy as np
from PIL import Image
from transformers import AutoImageProcessor

name, chip, file = sys.argv[1:]
bundle = gfxkiln.fetch(name, chip=chip)
model = bundle.load()["model"]

processor = AutoImageProcessor.from_pretrained(bundle.directory)
pixels = processor(Image.open(file).convert("RGB"), return_tensors="np")["pixel_values"]
logits = model(pixel_values=pixels)["logits"][0]

labels = json.loads(bundle.files["config.json"].read_bytes())["id2label"]
odds = np.exp(logits - logits.max())
for index in np.argsort(-logits)[:3]:
    print(f"{odds[index] / odds.sum():.0%}  {labels[str(index)]}")
