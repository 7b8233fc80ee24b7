"""Embed an image as a vector of unit length, prepared and pooled as the model's files say.

The model is a pretrained network, or "pixels" for a small copy of the image itself. The whole
picture is squeezed into the network's input, its *frame*: a crop could cut off what sets it apart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.data.embeddings.cache import Embedder
from truedraw.data.embeddings.files import ONNX, ModelFiles, identity
from truedraw.data.embeddings.network import OnnxModel, unit_length
from truedraw.data.embeddings.resnet import check_architecture, to_onnx
from truedraw.data.pictures import open_image

_PIXELS_SIDE = 16  # of the "pixels" model
_BICUBIC = 3  # Pillow's number for it, which preprocessor files use too
_POOLED = ("image_embeds", "pooler_output")  # outputs that a graph has pooled itself
_UNSUPPORTED_STEPS = ("rescale_offset", "include_top")  # EfficientNet's further steps
_USUAL_SIDE = 224  # of a network's input, where its files give none


@dataclass(frozen=True)
class Frame:
    """The size and scaling of a network's input, which is (pixel / white − mean) / std.

    The repr is part of the keys of the cache, so renaming a field discards cached vectors.
    """

    width: int
    height: int
    mean: Any
    std: Any
    white: float = 255
    resample: int = _BICUBIC
    blue_first: bool = False


def image_embedder(model: str, framing: Callable[[Any], Frame] | None = None) -> Embedder:
    """The embedder for "pixels", for a timm ResNet, or for an ONNX model.

    `framing`, if given, makes the frame from an ONNX model's preprocessor settings. The vector then
    comes from the graph's first output, even if it has a pooled one.
    """
    if model == "pixels":
        return Embedder(
            identity=f"pixels {_PIXELS_SIDE}",
            prepare=lambda path: open_image(path, _PIXELS_SIDE).resize(
                (_PIXELS_SIDE, _PIXELS_SIDE)
            ),
            run=lambda image: np.asarray(image).ravel() / (255 * _PIXELS_SIDE),
        )
    files = ModelFiles(model)
    config = files.settings("config.json")
    if "pretrained_cfg" in config:  # a timm model
        check_architecture(model, config.get("architecture"))
        weights = files.get("model.safetensors")
        settings = config["pretrained_cfg"]
        side = settings["input_size"][-1]
        frame = Frame(side, side, settings["mean"], settings["std"])
        network = OnnxModel(model, lambda: to_onnx(weights))
        follows_files = False  # these files say nothing more
    else:
        settings = files.settings("preprocessor_config.json")
        weights = files.get(*ONNX)
        follows_files = framing is None
        frame = framing(settings) if framing else _configured_frame(model, settings)
        network = OnnxModel(model, lambda: str(weights))

    def prepare(path: Any) -> Any:
        image = open_image(path, max(frame.width, frame.height))
        return image.resize((frame.width, frame.height), frame.resample)

    def run(image: Any) -> Any:
        pixels = (np.asarray(image) / frame.white - frame.mean) / frame.std
        channels = pixels.transpose(2, 0, 1)
        if frame.blue_first:
            channels = channels[::-1]
        outputs = network({"pixel_values": channels[None].astype(np.float32)})
        if follows_files and (pooled := [name for name in _POOLED if name in outputs]):
            return unit_length(outputs[pooled[0]].ravel())
        vector = next(iter(outputs.values()))
        if vector.ndim > 1:  # (patches, width), or (channels, height, width)
            vector = vector.mean(axis=0 if vector.ndim == 2 else (1, 2))
        return unit_length(vector)

    # The identity is part of the cache's keys, so its form must not change.
    described = frame if follows_files else f"{frame.width} {frame.mean} {frame.std}"
    return Embedder(f"{identity(weights)} {described}", prepare, run)


def square_frame(settings: dict[str, Any]) -> Frame:
    """A square frame from a preprocessor's size, mean and std, ignoring its other settings."""
    size = settings.get("crop_size") or settings.get("size", _USUAL_SIDE)
    side = min(size.values()) if isinstance(size, dict) else size
    return Frame(side, side, settings.get("image_mean", 0), settings.get("image_std", 1))


def _configured_frame(model: str, settings: dict[str, Any]) -> Frame:
    if steps := [step for step in _UNSUPPORTED_STEPS if settings.get(step)]:
        raise ModelError(
            f"cannot follow the configuration of the model {model!r} ({steps[0]}): name another"
        )
    if not settings.get("do_center_crop", True):
        settings = settings | {"crop_size": None}
    square = square_frame(settings)
    size = settings.get("crop_size") or settings.get("size")
    sides = size if isinstance(size, dict) else {}
    normalise = settings.get("do_normalize", True)
    factor = settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1
    return Frame(
        width=sides.get("width", square.width),
        height=sides.get("height", square.height),
        mean=square.mean if normalise else 0,
        std=square.std if normalise else 1,
        white=1 / factor,
        resample=settings.get("resample", _BICUBIC),
        blue_first=bool(settings.get("do_flip_channel_order")),
    )
