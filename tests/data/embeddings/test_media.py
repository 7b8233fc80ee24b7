"""Images and texts, from files to labels. The texts in topics.csv are model-written and
model-labelled. The digits are Alpaydin and Kaynak's, as scikit-learn ships them."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_digits, load_sample_image
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from truedraw import ModelError
from truedraw.data.embeddings.cache import Embedder, embed
from truedraw.data.embeddings.files import IMAGE_MODEL, TEXT_MODEL, ModelFiles
from truedraw.data.embeddings.images import image_embedder
from truedraw.data.embeddings.texts import text_embedder
from truedraw.data.pictures import open_image
from truedraw.ui import load_items
from truedraw.ui.cli import main

Image = pytest.importorskip("PIL.Image")

TOPICS = Path(__file__).with_name("topics.csv")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRUEDRAW_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def digits():
    data = load_digits(n_class=3)
    for at, (pixels, digit) in enumerate(zip(data.images[:30], data.target, strict=False)):
        os.makedirs(f"digits/{digit}", exist_ok=True)
        Image.fromarray((pixels * 15).astype(np.uint8)).save(f"digits/{digit}/{at}.png")
    return Path("digits")


def available(make, model):
    try:
        return make(model)
    except ModelError as error:
        if "cannot fetch" not in str(error) and "extra" not in str(error):
            raise
        pytest.skip(str(error))


def cluster(*arguments):
    result = CliRunner().invoke(main, ["cluster", *map(str, arguments), "-o", "out.csv"])
    assert result.exit_code == 0, result.output
    return pd.read_csv("out.csv"), " ".join(result.stderr.split())


def neighbours_agree(X, labels):
    nearest = NearestNeighbors(n_neighbors=1).fit(X).kneighbors()[1][:, 0]
    return np.mean(np.asarray(labels)[nearest] == labels)


@pytest.mark.parametrize("model", ["pixels", IMAGE_MODEL])
def test_digits_from_files_to_labels(digits, model):
    available(image_embedder, model)
    (digits / "0/broken.png").write_bytes(b"not a picture")
    (digits / "1/cut.png").write_bytes((digits / "1/1.png").read_bytes()[:60])
    (digits / "notes.txt").write_text("x")
    out, said = cluster(digits, "--model", model, "--simulate", "folder")
    assert "2 unreadable images will get no cluster: 0/broken.png (not in a known format)" in said
    assert "Skipped 1 file of other types: notes.txt" in said
    assert ("--model pixels may" in said) == (model != "pixels")
    assert list(out.file[out.cluster.isna()]) == ["0/broken.png", "1/cut.png"]
    out = out.dropna()
    assert len(out) == 30
    assert adjusted_rand_score(out.folder, out.cluster) == 1
    # Enough answers recover any labels, so the vectors are judged on their own too.
    assert neighbours_agree(load_items(digits, model=model).X, out.folder) >= 0.9


@pytest.mark.parametrize("photo", ["flower.jpg", "china.jpg"])
def test_the_resnet_gives_what_timm_gives(photo):
    encoder = available(image_embedder, IMAGE_MODEL)
    timm = json.loads(Path(__file__).with_name("timm_reference.json").read_bytes())[photo]
    length = np.linalg.norm(timm["features"])
    features = length * encoder.run(encoder.prepare(load_sample_image(photo)))
    assert features == pytest.approx(timm["features"], abs=0.01)  # JPEG decoders differ a little
    path = ModelFiles(IMAGE_MODEL).get("model.safetensors")
    weights = pytest.importorskip("safetensors.numpy").load_file(path)
    scores = weights["fc.weight"] @ features + weights["fc.bias"]
    assert np.argsort(-scores)[:5].tolist() == timm["classes"]


def test_texts_from_a_file_to_labels():
    available(text_embedder, TEXT_MODEL)
    Path("t.csv").write_text(TOPICS.read_text() + ",money\n")
    out, said = cluster("t.csv", "--text", "text", "--simulate", "topic")
    assert "1 row with no text will get no cluster: row 49" in said
    assert list(out.cluster.isna()) == [False] * 48 + [True]
    assert adjusted_rand_score(out.topic[:48], out.cluster[:48]) == 1
    assert neighbours_agree(load_items("t.csv", text="text").X, out.topic[:48]) >= 0.9


def test_a_long_text_is_cut_to_its_first_tokens():
    encoder = available(text_embedder, TEXT_MODEL)
    start = "soup " * 254
    same, longer, shorter = map(encoder.run, (start, start + "planet " * 600, "soup"))
    assert np.array_equal(same, longer)
    assert not np.allclose(same, shorter)


def test_only_what_is_new_is_embedded():
    seen = []

    def run(text):
        seen.append(text)
        return [len(text), 1]

    embed(["a", "bb"], Embedder("one", str, run), "texts")
    vectors, _ = embed(["bb", "ccc", "a"], Embedder("one", str, run), "texts")
    assert vectors.tolist() == [[2, 1], [3, 1], [1, 1]]
    embed(["a"], Embedder("two", str, run), "texts")
    assert seen == ["a", "bb", "ccc", "a"]


def test_a_changed_image_is_embedded_again(digits):
    before = load_items(digits, model="pixels")
    Image.new("L", (8, 8), 255).save(before.images[0])
    changed = (load_items(digits, model="pixels").X != before.X).any(axis=1)
    assert np.flatnonzero(changed).tolist() == [0]


def test_images_open_as_a_viewer_shows_them():
    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was on its side
    Image.new("RGB", (40, 20)).save("turned.jpg", exif=exif)
    assert open_image("turned.jpg", 64).size == (20, 40)
    Image.new("RGBA", (2, 2), (0, 0, 0, 0)).save("clear.png")
    assert open_image("clear.png", 2).getpixel((0, 0)) == (255, 255, 255)
    Image.fromarray(np.array([[0, 13107, 65535]], dtype=np.uint16)).save("deep.png")
    assert np.asarray(open_image("deep.png", 2))[0, :, 0].tolist() == [0, 51, 255]


def test_errors_say_what_to_change(digits, monkeypatch):
    os.mkdir("empty")
    for source, keywords, message in [
        ("empty", {}, "holds no images"),
        (digits, {"text": "x"}, "read as images"),
        (digits, {"model": "empty"}, r"has no config\.json|extra"),
        (TOPICS, {"text": "text", "model": "pixels"}, "for images"),
        (TOPICS, {"model": "pixels"}, "name a column with --text"),
    ]:
        with pytest.raises(ModelError, match=message):
            load_items(source, **keywords)
    Path("cache").mkdir(exist_ok=True)
    Path("cache/embeddings.sqlite").write_text("damaged " * 100)
    with pytest.raises(ModelError, match=r"cannot use the cache .* delete it"):
        load_items(digits, model="pixels")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ModelError, match="'embed' extra"):
        load_items(digits)
