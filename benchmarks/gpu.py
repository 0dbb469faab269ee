"""`python -m benchmarks.gpu`: the array code on a GPU, without Spark and without a download."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertModel, BertTokenizer

from benchmarks.synthetic import Corpus
from sciatlas.algorithms.arrays import Floats, Ints, Papers
from sciatlas.algorithms.encoding import Encoder, best_precision
from sciatlas.algorithms.neighbour_keys import ids_and_cosines
from sciatlas.algorithms.neighbours import nearest_neighbours
from sciatlas.runtime.devices import task_device
from sciatlas.runtime.memory import GIB, Budget

TEXTS, WORDS = 8000, 31_000
# What one task is given: a small run's texts, then a large run's.
TASK_TEXTS = (200, 1000)
COUNT, STRIPE, QUERIES_AT_ONCE = 20, 57_000, 4096


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def peak() -> str:
    return f"{torch.cuda.max_memory_reserved() / GIB:.1f} GiB of the GPU"


def embedding(folder: str, device: torch.device) -> None:
    """SPECTER is a BERT-base that pools its first token. The weights here are random, and the texts synthetic."""
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (WORDS, 5))]
    vocabulary = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(vocabulary))).save_pretrained(folder)
    BertTokenizer(vocab={word: number for number, word in enumerate(vocabulary)}).save_pretrained(folder)
    model = SentenceTransformer(folder, device=str(device))
    model[1].pooling_mode = "cls"
    model.save(folder)
    papers: Papers = [
        tuple(" ".join(words[at] for at in rng.integers(0, WORDS, count)) for count in (15, length))  # type: ignore[misc]
        for length in rng.normal(280, 110, TEXTS).clip(0, 700).astype(int)
    ]
    texts = [f"{title}[SEP]{abstract}" for title, abstract in papers]
    model.encode(texts[:64])
    baseline, expected = timed(partial(model.encode, texts, normalize_embeddings=True))
    # At its best, which is as Encoder sets it.
    torch.backends.cuda.enable_cudnn_sdp(False)
    model.half().encode(texts[:64])
    in_halves, _ = timed(partial(model.encode, texts))
    del model

    precision = best_precision(folder, device, papers[:4])
    encoder = Encoder(folder, precision, device)
    encoder.encode(papers[:64])
    print(f"sentence-transformers: {TEXTS / baseline:,.0f} texts a second, in float16 {TEXTS / in_halves:,.0f}")
    for size in TASK_TEXTS:
        seconds, found = timed(lambda n=size: [encoder.encode(papers[at : at + n]) for at in range(0, TEXTS, n)])  # type: ignore[misc]
        cosine = np.sum(np.concatenate(found) * expected, axis=1).min()
        print(
            f"Embedding in {precision}, {size} texts a task: {TEXTS / seconds:,.0f} a second, "
            f"{baseline / seconds:.1f}x and {in_halves / seconds:.1f}x. Least cosine {cosine:.5f}. {peak()}"
        )


def neighbours(count: int, device: torch.device) -> None:
    vectors = Corpus(count, seed=3).vectors(768)
    seconds, keys = timed(partial(_search, vectors, device))
    ours = peak()
    baseline, expected = timed(partial(_plain_search, vectors, device))
    print(
        f"Top {COUNT} of {count:,}: {seconds:.1f} s, torch's product and topk {baseline:.1f} s: "
        f"{baseline / seconds:.1f}x. Cosines within {np.abs(ids_and_cosines(keys)[1] - expected).max():.0e}. {ours}"
    )


def _search(vectors: Floats, device: torch.device) -> Ints:
    parts = np.array_split(np.arange(len(vectors)), -(-len(vectors) // STRIPE))
    stripes = [partial(lambda ids: (ids, vectors[ids[0] : ids[-1] + 1].copy()), part) for part in parts]
    return np.concatenate([keys for _, keys in nearest_neighbours(stripes, None, COUNT, device)])


def _plain_search(vectors: Floats, device: torch.device) -> Floats:
    """All vectors on the GPU at once, in float32."""
    held = torch.from_numpy(vectors).to(device)
    return (
        torch.cat([(some @ held.T).topk(COUNT + 1).values[:, 1:] for some in held.split(QUERIES_AT_ONCE)]).cpu().numpy()
    )


def main() -> None:
    with task_device(Budget(True, GIB, 1, None)) as device, tempfile.TemporaryDirectory() as folder:
        if device.type != "cuda":
            raise SystemExit("torch sees no GPU.")
        print(torch.cuda.get_device_name(device))
        few = Corpus(70_000, seed=3).vectors(768)
        same = np.array_equal(_search(few, device), _search(few, torch.device("cpu")))
        print(f"Among {len(few):,} vectors, the GPU's neighbours and cosines equal the CPU's bit for bit: {same}")
        for count in (100_000, 1_000_000):
            neighbours(count, device)
        embedding(folder, device)


if __name__ == "__main__":
    main()
