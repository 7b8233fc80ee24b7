"""Find a pretrained model's files, and download those that are not cached."""

import functools
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from truedraw._errors import ModelError
from truedraw._extras import need

IMAGE_MODEL = "timm/resnet18.a1_in1k"
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX build of sentence-transformers/all-MiniLM-L6-v2
ONNX = ("onnx/model.onnx", "model.onnx")


class ModelFiles:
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
            cached = [hub.try_to_load_from_cache(self.model, name) for name in names]
            if stored := [path for path in cached if isinstance(path, str)]:
                return Path(stored[0])
            if all(cached):  # the hub's cache has marked each as absent
                return None
            if listed := [name for name in names if name in self._listing]:
                return Path(hub.hf_hub_download(self.model, listed[0]))
            for name in names:  # asking for a file is what leaves that mark
                with suppress(hub.errors.HfHubHTTPError, hub.errors.EntryNotFoundError):
                    hub.hf_hub_download(self.model, name)
            return None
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

    def settings(self, name: str, container: type = dict, optional: bool = False) -> Any:
        """A JSON file as a dict or a list, which is empty if the file is `optional` and absent."""
        path = self.find(name) if optional else self.get(name)
        try:
            return container(json.loads(path.read_bytes())) if path else container()
        except (ValueError, TypeError) as error:
            raise ModelError(f"{name} of the model {self.model!r} is damaged: {error}") from None


def identity(weights: Path) -> str:
    """A text that changes when the file does."""
    status = weights.stat()
    return f"{weights.resolve()} {status.st_size} {status.st_mtime_ns}"
