"""Makes the loopback endpoint answer as an embeddings service does, with a hashed bag of words."""

import re
import zlib

from tests.support.endpoint import Reply


def _vector(text):
    vector = [0.0] * 64
    for word in re.findall(r"[a-z]+", text.lower()):
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector


def serve_embeddings(endpoint):
    """Return the options that name it."""
    endpoint.respond = lambda request: Reply(
        {"data": [{"index": at, "embedding": _vector(text)} for at, text in enumerate(request.body["input"])][::-1]}
    )
    return {"embedder": "bag-of-words", "embedder_api_base": endpoint.url}
