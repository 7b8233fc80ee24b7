"""Pick the encoder that turns a table, a column of texts or a folder of images into features.

It is fitted anew, or restored from a *recipe*: the JSON that a journal keeps of its features.
"""

from typing import Protocol

from truedraw._errors import ModelError
from truedraw.data.embeddings.files import IMAGE_MODEL, TEXT_MODEL
from truedraw.data.embeddings.media import FolderEncoder, TextEncoder
from truedraw.data.encoded import Encoded, Recipe
from truedraw.data.features.encoder import TableEncoder
from truedraw.data.features.kinds import Choice
from truedraw.data.source import Source


class FeatureEncoder(Protocol):
    """Gives equal rows equal features, whichever source they come from."""

    @property
    def recipe(self) -> Recipe: ...

    def encode(self, source: Source) -> Encoded: ...


def fit(source: Source, choice: Choice, text: str | None, model: str | None) -> FeatureEncoder:
    """A new encoder. `choice` has the user's columns, and `text` names one to embed by `model`."""
    if not source.is_table:
        if choice.columns or text:
            raise ModelError(
                f"{source.folder} is read as images, so --columns and --text do not apply"
            )
        return FolderEncoder(model or IMAGE_MODEL)
    if text is not None:
        if choice.columns:
            raise ModelError("give --text or --columns, not both")
        return TextEncoder(text, model or TEXT_MODEL)
    if model is not None:
        raise ModelError("--model embeds images or texts: name a column with --text")
    return TableEncoder.fit(source, choice)


def from_recipe(source: Source, recipe: Recipe) -> FeatureEncoder:
    if recipe["kind"] == "images":
        return FolderEncoder(recipe["model"])
    if recipe["kind"] == "text":
        return TextEncoder(recipe["column"], recipe["model"])
    if recipe["kind"] == "table":
        return TableEncoder.from_recipe(source, recipe)
    raise ModelError(f"features of the kind {recipe['kind']!r} are unknown: upgrade truedraw")
