"""Images as files: a record for each tag, and an archive for each of their file systems' layers, which they share."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.files import write_json
from pytest_xrepotest.store.folders import user_cache

_Hash = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]


class ExportedImage(BaseModel):
    format: Literal[1] = 1
    tag: str
    #: As the engine that made it knows it. A dependency layer's tag is derived from its base's id.
    id: _Hash
    architecture: str
    variables: dict[str, str]
    labels: dict[str, str]
    #: The hashes of its archives, from the lowest to the highest.
    archives: list[_Hash]


class ExportFolder:
    def __init__(self) -> None:
        self.path = user_cache() / "exported"

    def archive(self, sha256: str) -> Path:
        return self.path / "archives" / f"{sha256.removeprefix('sha256:')}.tar"

    def find(self, tag: str) -> ExportedImage | None:
        try:
            return ExportedImage.model_validate_json(self._record(tag).read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error.strerror
            raise UsageError(f"cannot read {self._record(tag)} ({cause}); export and copy it again") from error

    def add(self, image: ExportedImage) -> None:
        write_json(self._record(image.tag), image.model_dump())

    def _record(self, tag: str) -> Path:
        return self.path / f"{tag.replace(':', '_')}.json"
