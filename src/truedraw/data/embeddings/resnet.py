"""A timm ResNet's weights as an ONNX graph, up to the pooled features.

timm publishes no ONNX files, and running it needs PyTorch and torchvision, which are gigabytes.
The architecture is that of He, Zhang, Ren and Sun (2016), with a bottleneck's stride on its 3×3.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._extras import need

_OPSET = 17
_IR_VERSION = 8  # the one that goes with that opset


def check_architecture(model: str, architecture: object) -> None:
    if not re.fullmatch(r"resnet(18|34|50|101|152)", str(architecture)):
        raise ModelError(
            f"{model!r} is a {architecture}. Of timm's models, resnet18, 34, 50, 101 and 152 can "
            "be run: for any other model, name an ONNX build of it"
        )


def to_onnx(path: Path) -> bytes:
    onnx = need("onnx", "embed")
    weights = need("safetensors.numpy", "embed").load_file(path)
    nodes: list[Any] = []
    constants = []

    def node(operator: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(onnx.helper.make_node(operator, inputs, [f"n{len(nodes)}"], **attributes))
        return f"n{len(nodes) - 1}"

    def constant(name: str) -> str:
        constants.append(onnx.numpy_helper.from_array(weights[name].astype(np.float32), name))
        return name

    def convolve(x: str, conv: str, norm: str, stride: int) -> str:
        pads = [weights[f"{conv}.weight"].shape[-1] // 2] * 4
        x = node("Conv", x, constant(f"{conv}.weight"), strides=[stride] * 2, pads=pads)
        parts = ("weight", "bias", "running_mean", "running_var")
        return node("BatchNormalization", x, *(constant(f"{norm}.{part}") for part in parts))

    x = node("Relu", convolve("pixel_values", "conv1", "bn1", 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    places = {m.groups() for name in weights if (m := re.match(r"layer(\d)\.(\d+)\.", name))}
    for layer, index in sorted((int(a), int(b)) for a, b in places):
        block = f"layer{layer}.{index}"
        stride = 2 if layer > 1 and index == 0 else 1
        depth = 3 if f"{block}.conv3.weight" in weights else 2
        y = x
        for k in range(1, depth + 1):
            y = convolve(y, f"{block}.conv{k}", f"{block}.bn{k}", stride if k == depth - 1 else 1)
            y = node("Relu", y) if k < depth else y
        if f"{block}.downsample.0.weight" in weights:
            x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = node("Relu", node("Add", x, y))
    x = node("GlobalAveragePool", x)

    first, last = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        for name in ("pixel_values", x)
    )
    graph = onnx.helper.make_graph(nodes, "resnet", [first], [last], constants)
    opset = onnx.helper.make_opsetid("", _OPSET)
    built = onnx.helper.make_model(graph, opset_imports=[opset], ir_version=_IR_VERSION)
    return bytes(built.SerializeToString())
