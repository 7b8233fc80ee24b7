"""Writes timm_reference.json: what timm itself makes of scikit-learn's two photographs.

It needs torch, timm and scikit-learn, which the tests do not:

    python tests/data/embeddings/timm_reference.py > tests/data/embeddings/timm_reference.json
"""

import json

import timm
import torch
from PIL import Image
from sklearn.datasets import load_sample_image
from torchvision import transforms

if __name__ == "__main__":
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    config = timm.data.resolve_model_data_config(model)
    prepare = transforms.Compose(
        [
            transforms.Resize(config["input_size"][1:], transforms.InterpolationMode.BICUBIC),
            transforms.ToTensor(),
            transforms.Normalize(config["mean"], config["std"]),
        ]
    )
    reference = {"versions": f"timm {timm.__version__}, torch {torch.__version__}"}
    for photo in ("flower.jpg", "china.jpg"):
        with torch.no_grad():
            maps = model.forward_features(prepare(Image.fromarray(load_sample_image(photo)))[None])
            features = model.forward_head(maps, pre_logits=True)[0].tolist()
            classes = model.forward_head(maps)[0].topk(5).indices.tolist()
        reference[photo] = {"classes": classes, "features": [round(x, 4) for x in features]}
    print(json.dumps(reference))
