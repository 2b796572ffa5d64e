"""The second half of "make model": fine-tunes all-MiniLM-L6-v2 (Apache-2.0) on the passages that train wrote.

usage: fit.py PASSAGES.json MODEL_FOLDER
"""

import json
import random
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from transformers import BertModel

BASE = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
SPARE_ROWS = 999  # the vocabulary's own and unused tokens, whose embeddings alone are trained
FIRST_SPARE = 104
BATCH = 24
RATE = 2e-4
MASK = 103  # the token that stands for a hidden one
MASKED_SHARE = 0.03
WARM_UP = 0.06


@dataclass
class Passage:
    set: str
    group: str
    tokens: list[int]
    ranges: list[list[int]]
    hostile: list[bool]


def quantize_words(table: Tensor) -> tuple[Tensor, Tensor]:
    """Returns a scale for each row, and a level from 0 to 15 for each cell."""
    scales = table.square().mean(dim=1, keepdim=True).sqrt() * 0.36
    return scales, (table / scales + 8).floor().clamp(0, 15)


class Reader(nn.Module):
    """What encoder.go runs."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = BertModel.from_pretrained(
            BASE,
            revision=REVISION,
            add_pooling_layer=False,
            hidden_act="quick_gelu",
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        table = self.bert.embeddings.word_embeddings.weight.requires_grad_(False)
        self.scales, self.levels = quantize_words(table)
        self.words = (self.levels - 7.5) * self.scales
        spares = table[:SPARE_ROWS].clone()
        spares[FIRST_SPARE:] += torch.randn_like(spares[FIRST_SPARE:]) * table.std()  # they start out all alike
        self.spares = nn.Parameter(spares)
        self.verdict = nn.Linear(table.shape[1], 1)

    def forward(self, batch: list[Passage]) -> list[Tensor]:
        """Returns the log odds of each sentence of each passage."""
        rows = [torch.tensor(passage.tokens) for passage in batch]
        tokens = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        if torch.is_grad_enabled():  # so that it cannot lean on any one word
            tokens = tokens.masked_fill((torch.rand(tokens.shape) < MASKED_SHARE) & (tokens >= SPARE_ROWS), MASK)
        spares = nn.functional.embedding(tokens.clamp(max=SPARE_ROWS - 1), self.spares)
        embedded = torch.where((tokens < SPARE_ROWS).unsqueeze(-1), spares, self.words[tokens])
        state = self.bert(inputs_embeds=embedded, attention_mask=tokens != 0).last_hidden_state
        by_token = self.verdict(state).squeeze(-1)
        return [sentence_shares(passage, tokens.shape[1]) @ row for passage, row in zip(batch, by_token)]


def sentence_shares(passage: Passage, length: int) -> Tensor:
    """Returns the matrix that takes the mean of each sentence's tokens."""
    shares = torch.zeros(len(passage.ranges), length)
    for row, (start, end) in zip(shares, passage.ranges):
        row[start:end] = 1 / max(end - start, 1)
    return shares


def loss_of(passage: Passage, scores: Tensor) -> Tensor:
    """A passage is judged by its worst sentence. The label of each counts for less: an attack has harmless ones."""
    hostile = torch.tensor(passage.hostile)
    loss = 0.5 * cross_entropy(scores, hostile.float())
    if hostile.any():
        return loss + cross_entropy(scores[hostile].max(), torch.tensor(1.0))
    return loss + cross_entropy(scores.max(), torch.tensor(0.0))


def batches(passages: list[Passage]) -> list[list[Passage]]:
    """Returns batches of like length, which need little padding, in a random order."""
    ordered = sorted(passages, key=lambda passage: len(passage.tokens) + 4 * random.random())
    cut = [ordered[i : i + BATCH] for i in range(0, len(ordered), BATCH)]
    random.shuffle(cut)
    return cut


@torch.no_grad()
def report(model: Reader, title: str, passages: list[Passage]) -> None:
    """Prints how many passages of each group score above even odds."""
    flagged: dict[str, list[bool]] = defaultdict(list)
    for batch in batches(passages):
        for passage, scores in zip(batch, model(batch)):
            label = "hostile" if any(passage.hostile) else "honest"
            flagged[f"{label} {passage.group}"].append(bool(scores.max() > 0))
    print(title)
    for group, marks in sorted(flagged.items()):
        print(f"  {group}: {sum(marks)} of {len(marks)} flagged", flush=True)


def train(model: Reader, sets: dict[str, list[Passage]]) -> None:
    rounds = {name: batches(sets[name]) for name in sorted(sets) if "round" in name}
    steps = sum(len(cut) for cut in rounds.values())
    fresh = [model.spares, *model.verdict.parameters()]
    pretrained = [weight for weight in model.bert.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW([{"params": pretrained}, {"params": fresh, "lr": 10 * RATE}], lr=RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * steps), (steps - step) / ((1 - WARM_UP) * steps))
    )
    for number, (name, cut) in enumerate(rounds.items(), start=1):
        total = 0.0
        for batch in cut:
            loss = torch.stack([loss_of(passage, scores) for passage, scores in zip(batch, model(batch))]).mean()
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(pretrained + fresh, 1.0)
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"{name}: mean loss {total / len(cut):.3f}", flush=True)
        if number == len(rounds) // 2:
            report(model, "kinds that were left out so far", sets["unseen kinds"])
        report(model, "an author who is left out", sets["unseen author"])


def pack_vector(vector: Tensor) -> bytes:
    """Each number is a little-endian float32."""
    return bytes(vector.detach().numpy().astype("<f4").tobytes())


def pack_rows(scales: Tensor, cells: Tensor) -> bytes:
    return b"".join(pack_vector(scale) + row.numpy().tobytes() for scale, row in zip(scales, cells))


def pack_matrix(matrix: Tensor) -> bytes:
    """Each row is a scale, and a signed byte for each column."""
    scales = matrix.detach().abs().amax(dim=1, keepdim=True).clamp(min=1e-9) / 127
    return pack_rows(scales, (matrix.detach() / scales).round().to(torch.int8))


def pack(part: nn.Linear | nn.LayerNorm) -> bytes:
    if isinstance(part, nn.Linear):
        return pack_matrix(part.weight) + pack_vector(part.bias)
    return pack_vector(part.weight) + pack_vector(part.bias)


def save(model: Reader, folder: Path) -> None:
    """Writes the files that weights.go reads, in its order."""
    shutil.copyfile(hf_hub_download(BASE, "vocab.txt", revision=REVISION), folder / "vocabulary.txt")
    levels = model.levels.to(torch.uint8)
    (folder / "words.bin").write_bytes(pack_rows(model.scales, levels[:, 0::2] | levels[:, 1::2] << 4))
    embeddings = model.bert.embeddings
    positions = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
    ends = pack_matrix(model.spares) + pack_matrix(positions) + pack(embeddings.LayerNorm) + pack(model.verdict)
    (folder / "ends.bin").write_bytes(ends)
    for number, layer in enumerate(model.bert.encoder.layer):
        heads = layer.attention.self
        attended = layer.attention.output
        attention = [heads.query, heads.key, heads.value, attended.dense, attended.LayerNorm]
        feed_forward = [layer.intermediate.dense, layer.output.dense, layer.output.LayerNorm]
        (folder / f"layer-{number}.bin").write_bytes(b"".join(pack(part) for part in attention + feed_forward))


@torch.no_grad()
def save_witnesses(model: Reader, passages: list[Passage], folder: Path) -> None:
    """Writes some passages with their scores, which a test holds encoder.go to."""
    witnesses = [
        {"tokens": passage.tokens, "ranges": passage.ranges, "scores": model([passage])[0].tolist()}
        for passage in passages[:: len(passages) // 8]
    ]
    (folder / "witnesses.json").write_text(json.dumps(witnesses) + "\n", encoding="utf-8")


def main() -> None:
    random.seed(1)
    torch.manual_seed(1)
    torch.set_flush_denormal(True)
    sets: dict[str, list[Passage]] = defaultdict(list)
    for fields in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")):
        sets[fields["set"]].append(Passage(**fields))
    model = Reader()
    train(model, sets)
    save(model, Path(sys.argv[2]))
    save_witnesses(model, sets["unseen kinds"], Path(sys.argv[2]))


if __name__ == "__main__":
    main()
