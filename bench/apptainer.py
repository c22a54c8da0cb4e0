"""Whether Apptainer gives Docker's verdicts, and how much longer it takes.

python -m bench.apptainer [--benchmark unit] [--lang go,rust] [--model reference]
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.common import timed_pytest
from pytest_xrepotest import cli

_COMPARED = ("outcome", "reward", "compiled", "invoked", "coverage", "flags", "gain")


def verdicts_in(folder: Path) -> dict:
    """By language and task: all that was measured, with each mutant's fate."""
    found = {}
    for file in folder.rglob("detailed_results.jsonl"):
        for row in map(json.loads, file.read_bytes().splitlines()):
            verdict = {**row["verdicts"][0], "outcome": row["outcomes"][0], "reward": row["rewards"][0]}
            fates = {each["id"]: each["fate"] for each in (verdict["mutation"] or {}).get("mutants", ())}
            found[file.parents[2].name, row["task_id"]] = {**{key: verdict[key] for key in _COMPARED}, **fates}
    return found


def differences(docker: dict, apptainer: dict) -> int:
    assert docker and docker.keys() == apptainer.keys()
    differing = [task for task in docker if docker[task] != apptainer[task]]
    for task in differing:
        one, other = docker[task], apptainer[task]
        print(task, {key: (one.get(key), other.get(key)) for key in one | other if one.get(key) != other.get(key)})
    mutants = sum(len(each) - len(_COMPARED) for each in docker.values())
    print(f"{len(differing)} of {len(docker)} verdicts differ, with {mutants} mutants among them")
    print(dict(Counter(each["outcome"] for each in apptainer.values())))
    return len(differing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--benchmark", default="unit")
    parser.add_argument("--lang")
    parser.add_argument("--model", default="reference")
    arguments = parser.parse_args()
    languages = [f"--lang={arguments.lang}"] if arguments.lang else []
    assert cli.main(["images", "export", f"--benchmark={arguments.benchmark}", *languages]) == 0
    options = [f"--xrepotest-benchmark={arguments.benchmark}", f"--xrepotest-model={arguments.model}", *languages]
    options += ["-n", "auto", "--xrepotest-cache=off", "--xrepotest-fail-under=passed_rate=0"]
    with tempfile.TemporaryDirectory() as scratch:
        folders = {kind: Path(scratch, kind) for kind in ("docker", "apptainer")}
        seconds = {kind: timed_pytest(at, *options, f"--xrepotest-sandbox={kind}") for kind, at in folders.items()}
        print(*(f"{kind} {each:.0f} s," for kind, each in seconds.items()), end=" ")
        print(f"ratio {seconds['apptainer'] / seconds['docker']:.1f}")
        sys.exit(bool(differences(*map(verdicts_in, folders.values()))))


if __name__ == "__main__":
    main()
