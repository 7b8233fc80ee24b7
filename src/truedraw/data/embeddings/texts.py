"""A text as a vector, pooled and normalised as the model's sentence-transformers files say.

They set its pooling, normalising, default prompt and length. Without them, a text is the mean over
its first 256 tokens, scaled to length 1. A step that the ONNX file leaves out, such as a Dense
module, is refused.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._extras import need
from truedraw.data.embeddings.cache import Embedder
from truedraw.data.embeddings.files import ONNX, TEXT_MODEL, ModelFiles, identity
from truedraw.data.embeddings.network import OnnxModel, unit_length

_MAX_CHARACTERS_PER_TOKEN = 40  # so a text can be cut before it is tokenised

# In the order in which sentence-transformers joins them. Each takes an array (tokens, width).
_POOLS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}
_POOL_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class TextPipeline:
    """The steps around the network. The defaults are TEXT_MODEL's, and fill in what files omit.

    The repr is part of the keys of the cache, so renaming a field discards cached vectors.
    """

    pools: tuple[str, ...] = ("mean",)
    normalise: bool = True
    most_tokens: int = 256
    lower_case: bool = False
    prompt: str = ""
    other_modules: tuple[str, ...] = ()  # such as Dense, which only the graph itself can run


def text_embedder(model: str, steps: TextPipeline | None = None) -> Embedder:
    """The model's embedder. `steps`, if given, override what its files and its graph say."""
    if model == "pixels":
        raise ModelError("the model 'pixels' is for images, not texts")
    files = ModelFiles(model)
    weights = files.get(*ONNX)
    # The default model's steps need no reading: they are the defaults of `TextPipeline`.
    follows_files = steps is None and model != TEXT_MODEL
    steps = _read_pipeline(files) if follows_files else steps or TextPipeline()
    tokenizer = _tokenizer(files, steps.most_tokens)
    network = OnnxModel(model, lambda: str(weights))

    def prepare(text: str) -> str:
        text = steps.prompt + text[: _MAX_CHARACTERS_PER_TOKEN * steps.most_tokens]
        # A Python string may hold a lone surrogate, which the tokenizer refuses.
        return (text.lower() if steps.lower_case else text).encode(errors="replace").decode()

    def run(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        outputs = network(given)
        if follows_files and "sentence_embedding" in outputs:  # the graph holds every module
            return outputs["sentence_embedding"]
        if steps.other_modules:
            raise ModelError(
                f"the model {model!r} ends in a {steps.other_modules[0]} module, which its ONNX "
                "file leaves out: export it with a sentence_embedding output, or name another"
            )
        vector = next(iter(outputs.values()))
        if vector.ndim > 1:
            vector = np.concatenate([_POOLS[pool](vector) for pool in steps.pools])
        return unit_length(vector) if steps.normalise else vector

    return Embedder(identity(weights) + (f" {steps}" if follows_files else ""), prepare, run)


def _read_pipeline(files: ModelFiles) -> TextPipeline:
    try:
        modules = files.settings("modules.json", list, optional=True)
        paths = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
        pooling = files.settings(
            f"{paths.get('Pooling', '1_Pooling')}/config.json", optional="Pooling" not in paths
        )
        tokens = files.settings("sentence_bert_config.json", optional=True)
        prompts = files.settings("config_sentence_transformers.json", optional=True)
        prompt = prompts["prompts"][name] if (name := prompts.get("default_prompt_name")) else ""
        if prompt and not pooling.get("include_prompt", True):
            raise ValueError("its prompt is left out of the pooling")
        return TextPipeline(
            pools=_pools(pooling),
            normalise="Normalize" in paths or not paths,
            most_tokens=int(tokens.get("max_seq_length") or TextPipeline.most_tokens),
            lower_case=bool(tokens.get("do_lower_case")),
            prompt=prompt,
            other_modules=tuple(sorted(set(paths) - {"Transformer", "Pooling", "Normalize"})),
        )
    except ModelError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(
            f"cannot follow the configuration of the model {files.model!r} ({error}): name another"
        ) from None


def _pools(pooling: dict[str, Any]) -> tuple[str, ...]:
    """The pooling modes. Newer files name them, and older ones have a flag for each."""
    modes = pooling.get("pooling_mode")
    if not modes:
        flags = dict.fromkeys(_POOL_FLAGS, False) | pooling
        on = [flag for flag, value in flags.items() if value and flag.startswith("pooling_mode_")]
        modes = [_POOL_FLAGS.get(flag, flag) for flag in on] or ["mean"]
    pools = (modes,) if isinstance(modes, str) else tuple(modes)
    if not set(pools) <= set(_POOLS):
        raise ValueError(f"its pooling is {', '.join(pools)}")
    return pools


def _tokenizer(files: ModelFiles, most_tokens: int) -> Any:
    """The tokenizer, set up through JSON, which the library reads alike before and after 1.0."""
    cut = {
        "max_length": most_tokens,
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
