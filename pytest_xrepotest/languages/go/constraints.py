"""The build settings that a file's constraint may ask for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice

_LINE = re.compile(rb"^//(?:go:build| ?\+build)[ \t](.*)", re.MULTILINE)
_CLAUSE = re.compile(rb"^package\s", re.MULTILINE)
_PLATFORMS = (
    "aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|js|linux|nacl|netbsd|openbsd|plan9|solaris|wasip1|windows|zos"
    "|386|amd64(p32)?|arm(64)?(be)?|loong64|mips(64)?(p32)?(le)?|ppc(64)?(le)?|riscv(64)?|s390x?|sparc(64)?|wasm"
)
#: They describe the machine or the toolchain, and setting one would break the standard library. So would `ignore`.
_NOT_FOR_SETTING = re.compile(rf"{_PLATFORMS}|unix|gc|gccgo|cgo|race|[am]san|boringcrypto|ignore|.*\..*")
_SUFFIX = re.compile(rf"_({_PLATFORMS})(_test)?\.go$")
_MOST_CHOICES = 64


@dataclass(frozen=True)
class Build:
    tags: tuple[str, ...] = ()
    without_cgo: bool = False

    def command(self, verb: str, *arguments: str) -> list[str]:
        environment = ["env", "CGO_ENABLED=0"] if self.without_cgo else []
        tags = [f"-tags={','.join(self.tags)}"] if self.tags else []
        return [*environment, "go", verb, *tags, *arguments]


def constraint_of(source: bytes) -> str:
    return b" ".join(_LINE.findall(_heading(source))).decode(errors="replace")


def _heading(source: bytes) -> bytes:
    """Go looks for constraints only before the package clause."""
    return _CLAUSE.split(source.removeprefix(b"\xef\xbb\xbf"), maxsplit=1)[0]


def choices(source: bytes) -> Iterator[Build]:
    """The default first, and then those with the fewest tags. Only Go can tell which of them takes the file in."""
    words = sorted(set(re.findall(r"[\w.]+", constraint_of(source))))
    tags = [word for word in words if not _NOT_FOR_SETTING.fullmatch(word)]
    for without_cgo in (False, True) if "cgo" in words else (False,):
        subsets = (subset for size in range(len(tags) + 1) for subset in combinations(tags, size))
        yield from (Build(subset, without_cgo) for subset in islice(subsets, _MOST_CHOICES))


def likely(source: bytes) -> Build:
    """Guesses the settings, for a prompt or a command that is written without a sandbox in which to ask Go."""
    constraint = constraint_of(source)
    wanted = re.findall(r"(?<![!\w.])[\w.]+", re.sub(r"!\s*\([^()]*\)", "", constraint))
    tags = tuple(sorted({word for word in wanted if not _NOT_FOR_SETTING.fullmatch(word)}))
    return Build(tags, without_cgo=not tags and "!cgo" in constraint)


def names_a_platform(name: str) -> bool:
    return _SUFFIX.search(name) is not None


def gate_of(name: str, source: bytes) -> str:
    """The expression of a `//go:build` line under which a file is built, its name included. Empty for none."""
    heading = _heading(source).decode(errors="replace")
    lines = re.findall(r"^//go:build[ \t]+(.*\S)", heading, re.MULTILINE) or [
        " || ".join(word.replace(",", " && ") for word in line.split())
        for line in re.findall(r"^// ?\+build[ \t]+(.*\S)", heading, re.MULTILINE)
    ]
    suffix = re.search(rf"(_({_PLATFORMS})){{1,2}}\.go$", name)
    parts = [*lines, *(suffix[0].removesuffix(".go").split("_")[1:] if suffix else ())]
    return " && ".join(f"({each})" if "||" in each and parts[1:] else each for each in parts)


def is_conditional(name: str, source: bytes) -> bool:
    """Whether the default build on Linux may leave a file out."""
    asked = set(re.findall(r"(?<![!\w.])[\w.]+|!linux|!unix", constraint_of(source)))
    suffix = _SUFFIX.search(name)
    if suffix:
        asked.add(suffix[1])
    return any(not re.fullmatch(r"linux|unix|gc|cgo|go1\.\d+", word) for word in asked)
