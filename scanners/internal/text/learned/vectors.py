"""Writes vectors.bin from the word embeddings of sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0).

Needs numpy, safetensors and huggingface_hub. Train the model again afterwards.
"""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = 18000

# words.go has the same dimensions and step.
DIMENSIONS = 64
STEP = 0.335 / 8


def load_embeddings() -> tuple[list[str], NDArray[np.float64]]:
    """Returns the model's whole English words, commonest first, and a row for each."""
    tokens = Path(hf_hub_download(MODEL, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    table = load_file(hf_hub_download(MODEL, "model.safetensors"))["embeddings.word_embeddings.weight"]
    indexes = [i for i, token in enumerate(tokens) if len(token) > 1 and token.isascii() and token.isalpha()]
    return [tokens[i] for i in indexes], table[indexes].astype(np.float64)


def normalize(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scales each row to length 1."""
    lengths: NDArray[np.float64] = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / lengths


def reduce_dimensions(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Projects rows on their first principal components."""
    _, eigenvectors = np.linalg.eigh(rows.T @ rows)  # the weakest comes first
    components = eigenvectors[:, ::-1][:, :DIMENSIONS]
    return normalize(rows @ components)


def pack(word: str, row: NDArray[np.float64]) -> bytes:
    """Returns a word, a space, and four bits for each dimension."""
    levels = np.clip(np.floor(row / STEP + 8), 0, 15).astype(np.uint8)
    return word.encode() + b" " + bytes(levels[0::2] | levels[1::2] << 4)


def main() -> None:
    words, rows = load_embeddings()
    centred = normalize(rows - rows.mean(axis=0))
    reduced = reduce_dimensions(centred[:WORDS])
    packed = b"".join(pack(word, row) for word, row in zip(words, reduced))
    Path(__file__).with_name("vectors.bin").write_bytes(packed)


if __name__ == "__main__":
    main()
