"""Pretrained models that turn an image or a text into a vector, run by ONNX Runtime."""

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._extras import need
from truedraw.data.items.embed import Encoder
from truedraw.data.items.pictures import open_image

IMAGE_MODEL = "timm/resnet18.a1_in1k"
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX build of sentence-transformers/all-MiniLM-L6-v2

_ONNX = ("onnx/model.onnx", "model.onnx")
_SIDE = 16  # of the "pixels" model
_MOST_TOKENS = 256


class _Files:
    """A model's files, in a folder or on the Hugging Face hub."""

    def __init__(self, model: str) -> None:
        self.model = model
        need("onnxruntime", "embed")

    def find(self, *names: str) -> Path | None:
        """The first of these that the model has. What was downloaded before needs no network."""
        if Path(self.model).is_dir():
            return next((p for name in names if (p := Path(self.model, name)).is_file()), None)
        hub = need("huggingface_hub", "embed")
        try:
            known = [hub.try_to_load_from_cache(self.model, name) for name in names]
            if stored := [path for path in known if isinstance(path, str)]:
                return Path(stored[0])
            listed = [name for name in names if name in self._listing]
            return Path(hub.hf_hub_download(self.model, listed[0])) if listed else None
        except Exception as error:  # the hub's errors and its HTTP client's share no base
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"cannot fetch the model {self.model!r} ({cause}): check the name and the network, "
                "or give a folder that holds the model"
            ) from None

    @functools.cached_property
    def _listing(self) -> list[str]:
        return list(need("huggingface_hub", "embed").list_repo_files(self.model))

    def get(self, *names: str) -> Path:
        if path := self.find(*names):
            return path
        raise ModelError(
            f"the model {self.model!r} has no {names[0]}: name an ONNX build of a model for this "
            f"kind of data, such as {TEXT_MODEL} for texts, or a ResNet such as {IMAGE_MODEL}"
        )

    def settings(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self.get(name).read_bytes()))
        except (json.JSONDecodeError, TypeError) as error:
            raise ModelError(f"{name} of the model {self.model!r} is damaged: {error}") from None


def text_encoder(model: str) -> Encoder:
    """The mean over the text's first tokens, at unit length."""
    if model == "pixels":
        raise ModelError("the model 'pixels' is for images, not texts")
    files = _Files(model)
    weights, tokenizer = files.get(*_ONNX), _tokenizer(files)
    network = _Network(model, lambda: str(weights))

    def run(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return network(given)

    def shorten(text: str) -> str:
        return text[: 40 * _MOST_TOKENS].encode(errors="replace").decode()

    return Encoder(_identity(weights), shorten, run)


def _tokenizer(files: _Files) -> Any:
    """Set up through its JSON, which tokenizers reads alike before and after version 1."""
    cut = {
        "max_length": _MOST_TOKENS,
        "stride": 0,
        "strategy": "LongestFirst",
        "direction": "Right",
    }
    settings = files.settings("tokenizer.json") | {"padding": None, "truncation": cut}
    library = need("tokenizers", "embed")
    try:
        tokenizer = library.Tokenizer.from_str(json.dumps(settings))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # before version 1, its errors are plain Exceptions
        raise ModelError(f"cannot use the tokenizer of {files.model!r}: {error}") from None


def image_encoder(model: str) -> Encoder:
    if model == "pixels":
        return Encoder(
            f"pixels {_SIDE}",
            lambda path: open_image(path, _SIDE).resize((_SIDE, _SIDE)),
            lambda image: np.asarray(image).ravel() / (255 * _SIDE),
        )
    files = _Files(model)
    config = files.settings("config.json")
    if "pretrained_cfg" in config:
        from truedraw.data.items.resnet import check_architecture, to_onnx

        check_architecture(model, config.get("architecture"))
        weights, settings = files.get("model.safetensors"), config["pretrained_cfg"]
        side, mean, std = settings["input_size"][-1], settings["mean"], settings["std"]
        network = _Network(model, lambda: to_onnx(weights))
    else:
        settings, weights = files.settings("preprocessor_config.json"), files.get(*_ONNX)
        size = settings.get("crop_size") or settings.get("size", 224)
        side = min(size.values()) if isinstance(size, dict) else size
        mean, std = settings.get("image_mean", 0), settings.get("image_std", 1)
        network = _Network(model, lambda: str(weights))

    def run(image: Any) -> Any:
        pixels = (np.asarray(image) / 255 - mean) / std
        return network({"pixel_values": pixels.transpose(2, 0, 1)[None].astype(np.float32)})

    # The whole picture is squeezed into the square: a crop could cut off what sets it apart.
    return Encoder(
        f"{_identity(weights)} {side} {mean} {std}",
        lambda path: open_image(path, side).resize((side, side)),
        run,
    )


def _identity(weights: Path) -> str:
    status = weights.stat()
    return f"{weights.resolve()} {status.st_size} {status.st_mtime_ns}"


class _Network:
    """Loaded on first use, which never comes when every vector is in the cache."""

    def __init__(self, model: str, graph: Any) -> None:
        self._model, self._graph = model, graph

    @functools.cached_property
    def _session(self) -> Any:
        runtime = need("onnxruntime", "embed")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return runtime.InferenceSession(self._graph(), options, ["CPUExecutionProvider"])

    def __call__(self, given: dict[str, Any]) -> Any:
        try:
            inputs = {node.name for node in self._session.get_inputs()}
            output = self._session.run(None, {k: v for k, v in given.items() if k in inputs})[0][0]
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no base of their own
            raise ModelError(f"cannot run the model {self._model!r}: {error}") from None
        if output.ndim > 1:  # (tokens, width), or (channels, height, width)
            output = output.mean(axis=0 if output.ndim == 2 else (1, 2))
        return output / (np.linalg.norm(output) or 1)
