"""Answers that `truedraw cluster` needs on a folder of digit images and on a column of texts.

The digits are Alpaydin and Kaynak's, as scikit-learn ships them. Needs the embed extra.
"""

import re
import tempfile
from pathlib import Path

from click.testing import CliRunner
from PIL import Image
from sklearn.datasets import load_digits

from truedraw.data.embeddings.files import IMAGE_MODEL, TEXT_MODEL
from truedraw.ui.cli import main

TOPICS = Path(__file__).parents[2] / "tests/data/embeddings/topics.csv"
IMAGES = 300


def simulate(*arguments):
    """The adjusted Rand index and the number of answers, as the command reports them."""
    result = CliRunner().invoke(main, ["cluster", *map(str, arguments)], catch_exceptions=False)
    if result.exit_code:
        raise SystemExit(result.stderr)
    return re.search(r"labels: (\S+).*after (\S+) answer", result.stderr, re.DOTALL).groups()


def report(name, model, *arguments):
    arguments = (*arguments, "--model", model)
    early = [simulate(*arguments, "--max-questions", n)[0] for n in (0, 20)]
    final, answers = simulate(*arguments)
    print(
        "|", " | ".join([name, f"`{model}`", *early, f"{final} after {answers}"]), "|", flush=True
    )


if __name__ == "__main__":
    digits = load_digits()
    with tempfile.TemporaryDirectory() as folder:
        for at in range(IMAGES):
            path = Path(folder, str(digits.target[at]), f"{at}.png")
            path.parent.mkdir(exist_ok=True)
            Image.fromarray((digits.images[at] * 15).astype("uint8")).save(path)
        for model in (IMAGE_MODEL, "pixels"):
            report(f"{IMAGES} digit images", model, folder, "--simulate", "folder")
    report("48 sentences", TEXT_MODEL, TOPICS, "--text", "text", "--simulate", "topic")
