"""A small calculator as a task of TestSuiteBench: its checkout, its three datasets, and suites for it."""

import gzip
import hashlib
import io
import json
import tarfile
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "fixtures/tools"
TASK, OTHER_TASK = "acme__calc.0123abc", "acme__other.4567def"
OWNER = "xrepotest-test"
#: Each mutant's fault in `calc.c`. The last is on the skip list.
FAULTS = {"repo_1": b"a", "repo_2": b"n", "repo_3": b"h", "repo_4": b"m", "repo_5": b"a"}
ADDS, NEGATES, PICKS = "check add gives 5 add 2 3", "check neg gives -4 neg 4", "check max gives 7 max 7 1"
CALCULATOR = """#!/bin/sh
case $1 in add) echo $(($2 + $3)) ;; neg) echo $((-$2)) ;; *) echo $(($2 > $3 ? $2 : $3)) ;; esac
"""


def script(*lines):
    return (FIXTURES / "check.sh").read_text() + "\n".join(lines) + "\n"


def reply(text, path="eval/run.sh"):
    return f"Here it is.\n\n```sh {path}\n{text}\n```"


def entry(name, content=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), 0o755
    for field, value in fields.items():
        setattr(member, field, value)
    return member, content


def archive(*entries, **files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as opened:
        for member, content in (*entries, *(entry(name, text.encode()) for name, text in files.items())):
            opened.addfile(member, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), mtime=0)


def write_checkout(project):
    """`gone` is on the list of expected tests, and the branch's report lacks it."""
    project.write("checkout/ground_truth/valid_task.txt", f"# Two tasks\n{TASK}\n\n{OTHER_TASK}\n")
    for task in (TASK, OTHER_TASK):
        project.write(f"checkout/ground_truth/spec/{task}/spec.md", "## Spec 1\n\nIt adds, negates and picks.\n")
    project.write(f"checkout/ground_truth/spec/{TASK}/sums.txt", "2 + 3 = 5\n")
    project.write(f"checkout/src/programbench/data/tasks/{TASK}/task.yaml", "language: c\n")
    project.write(f"checkout/src/programbench/data/tasks/{OTHER_TASK}/task.yaml", "language: rs\n")
    project.write("checkout/scripts/docker/eval-runtime-requirements.txt", "# For reference tests\npytest-timeout\n")
    branches = {
        "b1": {"ignored": False, "tests": ["calc.add", "calc.neg", "calc.odd[1]"], "ignored_tests": []},
        "b2": {"ignored": False, "tests": ["calc.max", "calc.gone"], "ignored_tests": [{"name": "calc.gone"}]},
        "b3": {"ignored": True, "tests": ["calc.never"]},
    }
    for path, document in {
        f"src/programbench/data/tasks/{TASK}/tests.json": {"branches": branches},
        f"ground_truth/skipped-tests/{TASK}.json": {"instance_id": TASK, "skipped_tests": [{"name": "b1/calc.odd"}]},
        f"ground_truth/skipped-mutants/{TASK}.json": {"instance_id": TASK, "skipped_mutants": [{"id": "repo_5"}]},
    }.items():
        project.write(f"checkout/{path}", json.dumps(document))


def datasets(program):
    """Each mutant has a size of its own, as one that was built by itself would."""
    files, listed = {}, []
    for number, (name, fault) in enumerate(FAULTS.items(), 1):
        binary = program.replace(b"fault=-", b"fault=" + fault) + bytes(number * 700_000)
        sha256 = hashlib.sha256(binary).hexdigest()
        artifact = {"sha256": sha256, "path": f".artifacts/sha256/{sha256}.gz", "size": len(binary)}
        files[f"{TASK}/{artifact['path']}"] = gzip.compress(binary, mtime=0)
        about = {"target_spec": "Spec 1", "mutation": f"fault {fault.decode()}", "kind": "wrapper"}
        listed.append({"id": name, "payload": f"{name}/executable", **about, "artifact": artifact})
    suites = {
        "./b1/eval/run.sh": script(ADDS, NEGATES, "check 'odd[1]' false"),
        "./b2/eval/run.sh": script(PICKS),
        "./b3/eval/run.sh": "exit 1",
    }
    link = entry("./b1/fixtures/link", type=tarfile.SYMTYPE, linkname="/nowhere")
    return {
        "eth-sri/tsb-mutants": {
            f"{TASK}/mutants.json": json.dumps({"instance_id": TASK, "mutants": listed}).encode(),
            f"{OTHER_TASK}/mutants.json": b'{"mutants": []}',
            **files,
        },
        "eth-sri/tsb-reference_impl": {
            f"executable/{TASK}/executable": program,
            f"executable/{OTHER_TASK}/executable": program,
            f"implementation/{TASK}.tar.gz": archive(**{"./build.sh": "cp calc executable", "./calc": CALCULATOR}),
        },
        "eth-sri/tsb-reference_tests": {f"tests/{TASK}.tar.gz": archive(link, **suites)},
    }
