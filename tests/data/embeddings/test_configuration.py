"""A model's own files decide how it pools and normalises. The models here are tiny graphs."""

import json

import numpy as np
import pandas as pd
import pytest

from truedraw import ModelError
from truedraw.cluster.migration import first_release
from truedraw.data.embeddings.images import image_embedder
from truedraw.ui import load_items

onnx = pytest.importorskip("onnx")
pytest.importorskip("tokenizers")
Image = pytest.importorskip("PIL.Image")
pytest.importorskip("onnxruntime")

WORDS = ["a", "b", "c", "?"]
VECTORS = np.array([[3, 0], [0, 6], [0, 0], [-9, -9]], dtype=np.float32)


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUEDRAW_CACHE", str(tmp_path / "cache"))


def save(folder, node, given, files, constants=()):
    helper = onnx.helper
    output = helper.make_tensor_value_info("out", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(
        [node], "tiny", [helper.make_tensor_value_info(*given, None)], [output], constants
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "model.onnx")
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return str(folder)


def texts(folder, pooling, modules=("Pooling",), text="a b c", **files):
    """Items from a model that gives each word its row of VECTORS."""
    words = {"type": "WordLevel", "vocab": {w: at for at, w in enumerate(WORDS)}, "unk_token": "?"}
    files = {f"{name}.json": content for name, content in files.items()} | {
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {"type": "Whitespace"},
            "model": words,
        },
        "pool/config.json": pooling,
        "modules.json": [
            {"type": f"sentence_transformers.models.{m}", "path": "pool"} for m in modules
        ],
    }
    node = onnx.helper.make_node("Gather", ["vectors", "input_ids"], ["out"])
    vectors = onnx.numpy_helper.from_array(VECTORS, "vectors")
    model = save(folder, node, ("input_ids", onnx.TensorProto.INT64), files, [vectors])
    return load_items(pd.DataFrame({"text": [text]}), text="text", model=model)


@pytest.mark.parametrize(
    ("pooling", "vector"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [3, 0]),
        ({"pooling_mode_mean_tokens": True}, [1, 2]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, [3, 6, 1, 2]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, [3**0.5, 2 * 3**0.5]),
        ({"pooling_mode": "weightedmean"}, [0.5, 2]),
        ({"pooling_mode": ["lasttoken", "cls"]}, [0, 0, 3, 0]),
    ],
)
def test_texts_are_pooled_as_the_model_says(tmp_path, pooling, vector):
    assert texts(tmp_path, pooling).X[0] == pytest.approx(vector)
    normalised = texts(tmp_path, pooling, ("Pooling", "Normalize")).X[0]
    assert normalised == pytest.approx(vector / np.linalg.norm(vector))


def test_the_prompt_the_case_and_the_length_are_followed(tmp_path):
    items = texts(
        tmp_path,
        {"pooling_mode": "mean"},
        text="B C",
        sentence_bert_config={"max_seq_length": 2, "do_lower_case": True},
        config_sentence_transformers={"prompts": {"x": "a "}, "default_prompt_name": "x"},
    )
    assert items.X.tolist() == [[1.5, 3]]


def test_a_journal_of_the_first_release_keeps_its_normalised_mean(tmp_path):
    items = texts(tmp_path, {"pooling_mode": "cls"})
    assert first_release([items])[0].X[0] == pytest.approx(np.array([1, 2]) / 5**0.5)


@pytest.mark.parametrize(
    ("pooling", "modules", "message"),
    [
        ({"pooling_mode": "attention"}, ("Pooling",), "its pooling is attention"),
        ({"pooling_mode": "mean"}, ("Pooling", "Dense"), "ends in a Dense module"),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, pooling, modules, message):
    with pytest.raises(ModelError, match=message):
        texts(tmp_path, pooling, modules)


def red(folder, **settings):
    """The vector of a red image, from a model that hands its input back."""
    settings = {"size": 4, "image_mean": [0.5] * 3, "image_std": [0.5] * 3} | settings
    node = onnx.helper.make_node("Identity", ["pixel_values"], ["out"])
    files = {"config.json": {}, "preprocessor_config.json": settings}
    model = save(folder, node, ("pixel_values", onnx.TensorProto.FLOAT), files)
    embedder = image_embedder(model)
    return embedder.run(embedder.prepare(Image.new("RGB", (8, 8), "red")))


@pytest.mark.parametrize(
    ("settings", "direction"),
    [
        ({}, [1, -1, -1]),
        ({"do_normalize": False}, [1, 0, 0]),
        ({"do_rescale": False}, [509, -1, -1]),
        ({"do_normalize": False, "do_flip_channel_order": True}, [0, 0, 1]),
    ],
)
def test_images_are_prepared_as_the_model_says(tmp_path, settings, direction):
    assert red(tmp_path, **settings) == pytest.approx(direction / np.linalg.norm(direction))


def test_an_unknown_step_for_images_is_refused(tmp_path):
    with pytest.raises(ModelError, match="rescale_offset"):
        red(tmp_path, rescale_offset=True)
