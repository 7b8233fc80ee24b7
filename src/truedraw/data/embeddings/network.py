"""An ONNX graph, run on the CPU."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._extras import need

_FATAL = 4  # ONNX Runtime's highest level of logging


class OnnxModel:
    """A network that is loaded on first use, and so never if every vector is in the cache.

    `graph` returns the path or the bytes of its ONNX file. `model` is its name, for errors.
    """

    def __init__(self, model: str, graph: Callable[[], str | bytes]) -> None:
        self._model = model
        self._graph = graph

    @functools.cached_property
    def _session(self) -> Any:
        runtime = need("onnxruntime", "embed")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.log_severity_level = _FATAL
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return runtime.InferenceSession(self._graph(), options, ["CPUExecutionProvider"])

    def __call__(self, given: dict[str, Any]) -> dict[str, Any]:
        """The outputs by name, in the graph's order, for a batch of one."""
        try:
            inputs = {node.name for node in self._session.get_inputs()}
            outputs = self._session.run(None, {k: v for k, v in given.items() if k in inputs})
            names = [node.name for node in self._session.get_outputs()]
            return {name: output[0] for name, output in zip(names, outputs, strict=True)}
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no base of their own
            raise ModelError(f"cannot run the model {self._model!r}: {error}") from None


def unit_length(vector: Any) -> Any:
    return vector / (np.linalg.norm(vector) or 1)
