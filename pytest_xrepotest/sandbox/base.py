"""What every sandbox does the same way."""

from pytest_xrepotest.protocols import Sandbox


class BaseSandbox(Sandbox):
    def __init__(self) -> None:
        self._protected = ""

    def protect(self, path: str) -> None:
        self._protected = path

    @property
    def _builder_variables(self) -> dict[str, str]:
        return {"HOME": f"{self.paths.cache}/home", "TMPDIR": f"{self.paths.cache}/tmp"}


def one_line(request: str) -> str:
    if "\n" in request:
        raise ValueError(f"a request to a driver must be one line, not {request[:80]!r}")
    return request
