"""For drivers that run one mutant after another, and write a line with the id and the fate of each."""

from collections.abc import Callable, Collection, Sequence

from pytest_xrepotest.protocols import Completed, Mutant
from pytest_xrepotest.records import Fate

_FATES = {fate.value.encode(): fate for fate in Fate if fate is not Fate.UNREACHED}


def run_in_turns(
    mutants: Sequence[Mutant], run: Callable[[Sequence[Mutant]], tuple[Completed, bytes]]
) -> dict[str, Fate]:
    """`run` starts a driver, and returns how it ended and what it wrote."""
    fates: dict[str, Fate] = {}
    while waiting := [mutant for mutant in mutants if mutant.id not in fates]:
        ended, written = run(waiting)
        fates |= parse_fates(written, {mutant.id for mutant in waiting})
        # The mutant in whose turn the driver ended took it down. The others get a new one.
        if culprit := next((mutant for mutant in waiting if mutant.id not in fates), None):
            fates[culprit.id] = Fate.TIMEOUT if ended.timed_out else Fate.CRASH
    return fates


def parse_fates(content: bytes, ids: Collection[str]) -> dict[str, Fate]:
    pairs = (record.partition(b" ") for record in content.split(b"\n")[:-1])
    fates = {name.decode(errors="replace"): _FATES[fate] for name, _, fate in pairs if fate in _FATES}
    return {name: fate for name, fate in fates.items() if name in ids}
