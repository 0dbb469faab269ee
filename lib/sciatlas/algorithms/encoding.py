"""Titles and abstracts to vectors, through sentence-transformers with faster layers."""

import itertools
import time
from functools import partial
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from sciatlas.algorithms import products
from sciatlas.algorithms.arrays import Floats, Papers
from sciatlas.errors import SetupError

# On a CPU most abstracts go alone, so nothing is padded. A GPU needs large batches to stay busy.
BATCH_CHARACTERS = {"cpu": 2048, "cuda": 262_144}
# Models cut their texts at about this length.
LONGEST_TEXT = 2048
# What a lower precision must reach beside float32 on a sample. It leaves room for the worst text to reach 0.999.
LEAST_COSINE = 0.9997


class Encoder:
    def __init__(self, model_directory: str, precision: str, device: torch.device) -> None:
        try:
            self._model = SentenceTransformer(model_directory, device=str(device), local_files_only=True)
        except (OSError, ValueError) as error:
            cause = " ".join(str(error).split())[:300]
            raise SetupError(
                f"`text.model`: '{model_directory}' did not load ({cause}). Check the name or directory."
            ) from None
        # A warehouse keeps its precision, but the next run may have other hardware.
        if precision not in products.PRECISIONS[device.type]:
            precision = "float16" if device.type == "cuda" else "float32"
        self._name = model_directory
        self._exact = partial(Encoder, model_directory, "float32", device) if precision != "float32" else None
        self._model.to(products.dtype_of(precision)).requires_grad_(False)
        transformer = getattr(self._model[0], "auto_model", None)
        is_bert = transformer is not None and transformer.config.model_type == "bert"
        for layer in self._model.modules():
            if type(layer) is torch.nn.Linear:
                layer.forward = products.product(layer.weight.data, layer.bias, precision)
                if is_bert:
                    # The product holds what it needs. Other kinds of model may read the weights themselves.
                    layer.weight.data = layer.weight.new_empty(0)
        if is_bert and getattr(self._model[1], "pooling_mode", None) == "cls":
            _spare_last_layer(transformer)
        if transformer is not None:
            self._choose_attention(transformer)

    def encode(self, papers: Papers) -> Floats:
        """A unit vector for each paper, from its title, the model's separator and its abstract."""
        separator = getattr(self._model.tokenizer, "sep_token", None) or " "
        texts = [f"{title or ''}{separator}{abstract or ''}" for title, abstract in papers]
        budget = BATCH_CHARACTERS[self._model.device.type]
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        found = [
            self._model.encode([texts[at] for at in alike], batch_size=budget >> bits, show_progress_bar=False)
            for bits, alike in itertools.groupby(order, lambda at: min(len(texts[at]), LONGEST_TEXT - 1).bit_length())
        ]
        vectors = np.concatenate(found).astype(np.float32)[np.argsort(order)]
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        # float16 can overflow.
        if len(broken := np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))):
            if not self._exact:
                raise SetupError(
                    f"`text.model`: '{self._name}' gives no vector for {texts[broken[0]][:80]!r}. Use another."
                )
            vectors[broken], lengths[broken] = self._exact().encode([papers[at] for at in broken.tolist()]), 1
        return vectors / lengths

    def _choose_attention(self, transformer: Any) -> None:
        """On some processors the fused kernel takes twice as long as the plain one."""

        def trial(kind: str) -> torch.Tensor:
            transformer.set_attn_implementation(kind)
            return self._model.encode(["a " * 256], convert_to_tensor=True, show_progress_bar=False)

        # On a GPU, cuDNN's makes a new plan for each shape of batch, which takes longer than the batch.
        torch.backends.cuda.enable_cudnn_sdp(False)
        if transformer.device.type == "cpu" and transformer.config._attn_implementation == "sdpa":
            seconds = products.timings({kind: partial(trial, kind) for kind in ("sdpa", "eager")}, repeats=2)
            transformer.set_attn_implementation(min(seconds, key=seconds.__getitem__))


def _spare_last_layer(bert: Any) -> None:
    """Where the vector is the first token's, nothing after the last attention needs the others."""
    bert.encoder.layer[-1].attention.output.register_forward_pre_hook(
        lambda _, states: tuple(state[:, :1].contiguous() for state in states)
    )


def best_precision(model_directory: str, device: torch.device, sample: Papers) -> str:
    """A lower one if it is faster on the sample, and gives float32's vectors. It fails if the model cannot embed."""
    lower, vectors, seconds = products.quick_precision(device), [], []
    for precision in dict.fromkeys(("float32", lower)):
        encoder = Encoder(model_directory, precision, device)
        started = time.perf_counter()
        vectors.append(encoder.encode(sample))
        seconds.append(time.perf_counter() - started)
        del encoder
    # So small a sample says nothing of a GPU's speed.
    is_faster = seconds[-1] < seconds[0] or device.type == "cuda"
    return lower if is_faster and np.sum(vectors[0] * vectors[-1], axis=1).min() >= LEAST_COSINE else "float32"
