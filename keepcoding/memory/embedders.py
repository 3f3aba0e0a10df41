"""Turn text into vectors: with an ONNX model on this machine, or at an OpenAI-compatible endpoint."""

import functools
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.text import one_line
from keepcoding.memory import endpoints
from keepcoding.memory.backend import Vectors
from keepcoding.memory.settings import LOCAL_MODEL, MemorySettings, variable

_BATCH = 64
_CACHED_TEXTS = 4096
_MAX_TOKENS = 256
# Some servers reject a long input instead of truncating it, which would block every later text.
_MAX_BYTES_SENT = 1400
_HUB_TIMEOUT_SECONDS = 20
_DOWNLOAD_RETRY_SECONDS = 300


class Embedder:
    """Batches, normalises and caches what a model computes. Every failure is an OperationalError."""

    def __init__(self, compute: Callable[[Sequence[str]], Any], settings: MemorySettings) -> None:
        self._settings = settings
        self._compute = compute
        self._cache: OrderedDict[str, Vectors] = OrderedDict()
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._lock:
            known = {text: self._cache[text] for text in texts if text in self._cache}
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            vectors = _unit_rows(self._compute(batch), len(batch))
            self._require_size(vectors.shape[1])
            known.update(zip(batch, vectors, strict=True))
        with self._lock:
            if len({len(vector) for vector in known.values()}) > 1:
                self._cache.clear()
                raise _invalid_vectors()
            for text, vector in known.items():
                self._cache[text] = vector
                self._cache.move_to_end(text)
            while len(self._cache) > _CACHED_TEXTS:
                self._cache.popitem(last=False)
        return numpy.stack([known[text] for text in texts])

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()

    def _require_size(self, size: int) -> None:
        if (wanted := self._settings.embedding_dimension) not in (None, size):
            name = self._settings.variable_of("embedding_dimension")
            raise OperationalError(
                "embedding-dimension",
                f"{self._settings.embedder_name} gives vectors of {size} dimensions, but {name} is {wanted}.",
                f"Correct or unset {name}.",
            )


@functools.lru_cache(maxsize=4)
def embedder_for(settings: MemorySettings, may_download: bool) -> Embedder:
    """Return the process's shared embedder, because a model takes far longer to load than to use."""
    if settings.chosen_embedder == "openai":
        return Embedder(_Endpoint(settings), settings)
    return Embedder(_OnnxModel(settings.embedding_model or LOCAL_MODEL, may_download), settings)


def _unit_rows(computed: Any, count: int) -> Vectors:
    try:
        rows = numpy.array(computed, numpy.float32)
    except (TypeError, ValueError):
        raise _invalid_vectors() from None
    if rows.ndim != 2 or len(rows) != count or not rows.size or not numpy.isfinite(rows).all():
        raise _invalid_vectors()
    rows /= numpy.maximum(numpy.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return rows


def _invalid_vectors() -> OperationalError:
    return OperationalError(
        "embedding-failed",
        "The embedder did not give one vector of the same size for each text.",
        f"Check {variable('embedding_model')}.",
    )


class _Endpoint:
    def __init__(self, settings: MemorySettings) -> None:
        self._settings = settings
        self._client = endpoints.client(settings.embedding_url, settings.embedding_key, settings)
        self._batch_size = _BATCH
        self._options: dict[str, Any] = {}

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        """Embed the texts. Endpoints do not publish their batch limits, so a refused batch is halved."""
        vectors: list[list[float]] = []
        size = self._batch_size
        while batch := texts[len(vectors) : len(vectors) + size]:
            try:
                vectors += self._request(batch)
                self._batch_size = size
            except Exception as error:  # a server can answer anything at all
                if len(batch) == 1 or not endpoints.may_be_too_large(error):
                    raise endpoints.failure(error, "embedding", self._settings) from None
                size = (len(batch) + 1) // 2
        return vectors

    def _request(self, texts: Sequence[str]) -> list[list[float]]:
        reply = self._client.embeddings.create(
            model=self._settings.embedding_model or "",
            input=[text.encode()[:_MAX_BYTES_SENT].decode(errors="ignore") for text in texts],
            encoding_format="float",
            **self._options,
        )
        if len(reply.data) != len(texts):
            raise ValueError("not one vector for each text")
        wanted = self._settings.embedding_dimension
        if wanted and len(reply.data[0].embedding) != wanted and not self._options:
            # Only some models can shorten their vectors, and the others refuse the option.
            self._options = {"dimensions": wanted}
            try:
                return self._request(texts)
            except Exception:
                self._options = {}  # the caller reports the size that differs
        return [item.embedding for item in sorted(reply.data, key=lambda item: item.index or 0)]


class _OnnxModel:
    """A sentence-transformers model exported to ONNX, with mean pooling."""

    def __init__(self, model: str, may_download: bool) -> None:
        import onnxruntime
        import tokenizers

        self._runtime, self._tokenizers = onnxruntime, tokenizers
        self._model = model
        self._may_download = may_download
        self._download_after = 0.0
        self._loaded: tuple[Any, Any] | None = None
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> list[Vectors]:
        try:
            with self._lock:
                tokenizer, session = self._loaded = self._loaded or self._load()
            return [_mean_of_tokens(session, tokenizer.encode(text).ids) for text in texts]
        except Exception as error:  # neither library has an exception class of its own
            raise OperationalError(
                "embedding-failed",
                f"Cannot use the embedding model {self._model}: {one_line(str(error), 160).rstrip('.')}.",
                f"Set {variable('embedding_model')} to a folder with model.onnx and tokenizer.json, "
                f"or {variable('embedder')} to none.",
            ) from None

    def _load(self) -> tuple[Any, Any]:
        tokenizer = self._tokenizers.Tokenizer.from_file(self._file("tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        options = self._runtime.SessionOptions()
        options.log_severity_level = 4
        # Idle threads would otherwise spin, and take the processor from the agent's tests.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        path = self._file("onnx/model.onnx")
        return tokenizer, self._runtime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def _file(self, name: str) -> str:
        folder = Path(os.path.expanduser(self._model))
        if folder.is_dir() or folder.is_absolute() or self._model.startswith("."):
            places = [folder / name, folder / Path(name).name]
            if found := next(filter(Path.is_file, places), None):
                return str(found)
            raise FileNotFoundError(f"it has no {Path(name).name}")

        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(self._model, name), str):
            return cached
        if not self._may_download or time.monotonic() < self._download_after:
            raise FileNotFoundError("it has not been downloaded")
        try:
            # The download alone would go on trying for half a minute, in every command run offline.
            get_hf_file_metadata(hf_hub_url(self._model, name), timeout=_HUB_TIMEOUT_SECONDS)
            return hf_hub_download(self._model, name)
        except Exception:
            self._download_after = time.monotonic() + _DOWNLOAD_RETRY_SECONDS
            raise OSError("it could not be downloaded from the model hub") from None


def _mean_of_tokens(session: Any, token_ids: list[int]) -> Vectors:
    """Embed one text. On a CPU, padding a batch costs more than batching saves."""
    tokens = numpy.array([token_ids], numpy.int64)
    offered = {
        "input_ids": tokens,
        "attention_mask": numpy.ones_like(tokens),
        "token_type_ids": numpy.zeros_like(tokens),
    }
    states = session.run(None, {needed.name: offered[needed.name] for needed in session.get_inputs()})[0][0]
    pooled: Vectors = states.mean(axis=0) if states.ndim == 2 else states
    return pooled
