"""Writes vectors.bin from the word embeddings of sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0).

Needs numpy, safetensors and huggingface_hub. Train the model again afterwards.
"""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WORDS, DIMENSIONS, STEP = 18000, 64, 0.335 / 8  # words.go has the same dimensions and step


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


tokens = Path(hf_hub_download(MODEL, "vocab.txt")).read_text(encoding="utf-8").split("\n")
table = load_file(hf_hub_download(MODEL, "model.safetensors"))["embeddings.word_embeddings.weight"]
whole = [i for i, token in enumerate(tokens) if len(token) > 1 and token.isascii() and token.isalpha()]
rows = table[whole].astype("f8")
rows = unit(rows - rows.mean(0))[:WORDS]  # the commonest words come first
components = np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :DIMENSIONS]
levels = np.clip(np.floor(unit(rows @ components) / STEP + 8), 0, 15).astype("u1")
packed = (tokens[i].encode() + b" " + bytes(row[0::2] | row[1::2] << 4) for i, row in zip(whole, levels))
Path(__file__).with_name("vectors.bin").write_bytes(b"".join(packed))
