"""Turns texts into unit vectors, with an ONNX model here or with an endpoint's."""

import base64
import json
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_xrepotest.errors import EndpointError, UsageError
from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.git import without_credentials

Vectors = NDArray[np.float32]

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 512
_ENDPOINT_BATCH = 64
#: Under the 8,192 tokens that common endpoints take.
_MOST_CHARACTERS = 8000


class Embedder:
    def __init__(self, model: str, api_base: str | None, cache: Cache) -> None:
        self._identity = (model, without_credentials(api_base or ""))
        self._cache = cache
        self._embed: Callable[[Sequence[str]], Vectors] = _Endpoint(model, api_base) if api_base else _Onnx(model)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """The texts are cached together, in half precision, so they should be those of one file."""
        key = digest(self._identity, list(texts))
        if (kept := self._cache.get("embeddings", key)) is None:
            vectors = self._embed(texts)
            unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            kept = base64.b64encode(unit.astype("<f2").tobytes()).decode()
            self._cache.put("embeddings", key, kept)
        return np.frombuffer(base64.b64decode(kept), "<f2").reshape(len(texts), -1).astype(np.float32)


class _Onnx:
    def __init__(self, model: str) -> None:
        self._model = model

    def __call__(self, texts: Sequence[str]) -> Vectors:
        tokenizer, session = self._loaded
        wanted, vectors = [each.name for each in session.get_inputs()], []
        # One at a time: on a CPU a batch is no faster, and padding would make a vector depend on its neighbours.
        for text in texts:
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "position_ids": np.arange(ids.size)[None]}
            states = session.run(None, {name: known.get(name, np.zeros_like(ids)) for name in wanted})[0][0]
            vectors.append(states.mean(axis=0) if states.ndim == 2 else states)
        return np.array(vectors, np.float32)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError as error:
            raise UsageError(
                "rag_dense needs `pip install 'pytest-xrepotest[rag]'`, or an endpoint in --xrepotest-embedder-api-base"
            ) from error
        described = json.loads(self._file("tokenizer.json").read_bytes())
        # The file's own settings are for batches, and often shorter than the model allows.
        cut = {"direction": "Right", "max_length": _MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
        read: Any = Tokenizer.from_str(json.dumps({**described, "padding": None, "truncation": cut}))
        # Python 3.10 gets a version before 1.0, which has no such step.
        tokenizer = read.compile() if hasattr(read, "compile") else read
        return tokenizer, onnxruntime.InferenceSession(self._file(*_WEIGHTS), providers=["CPUExecutionProvider"])

    def _file(self, *names: str) -> Path:
        from huggingface_hub import hf_hub_download

        folder, cause = Path(self._model).expanduser(), "there is no such file"
        for name in names:
            try:
                path = folder / name if folder.is_dir() else Path(hf_hub_download(self._model, name))
                if path.is_file():
                    return path
            # Which HTTP library's errors come through depends on the client's version.
            except Exception as error:
                cause = " ".join(str(error).split())[:300]
        raise UsageError(
            f"cannot get {' or '.join(names)} of the embedder {self._model} ({cause}). "
            "Name a model with ONNX weights, or serve it and name the server in --xrepotest-embedder-api-base."
        )


class _Endpoint:
    def __init__(self, model: str, base: str) -> None:
        self._model = model
        self._base = base.rstrip("/").removesuffix("/embeddings")
        # The key of the model under test goes only where that model is.
        is_its_home = self._base == os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1").rstrip("/")
        key = os.environ.get("XREPOTEST_EMBEDDER_API_KEY") or (is_its_home and os.environ.get("OPENAI_API_KEY"))
        self._key = (key or "").strip() or "EMPTY"

    def __call__(self, texts: Sequence[str]) -> Vectors:
        import openai

        vectors: list[list[float]] = []
        try:
            for start in range(0, len(texts), _ENDPOINT_BATCH):
                batch = [text[:_MOST_CHARACTERS] for text in texts[start : start + _ENDPOINT_BATCH]]
                reply = self._client.embeddings.create(model=self._model, input=batch, encoding_format="float")
                vectors += [each.embedding for each in sorted(reply.data, key=lambda each: each.index)]
            if len(vectors) != len(texts):
                raise ValueError(f"it sent {len(vectors)} vectors for {len(texts)} texts")
            return np.array(vectors, np.float32)
        except (openai.OpenAIError, ValueError, TypeError, AttributeError) as error:
            cause = str(error).replace(self._key, "[redacted]")[:500]
            raise EndpointError(f"the embedder at {without_credentials(self._base)} failed: {cause}") from None

    @cached_property
    def _client(self) -> Any:
        import openai

        return openai.OpenAI(base_url=self._base, api_key=self._key, max_retries=5)
