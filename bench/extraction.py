"""How the time to take code out of a reply grows with the reply, for models that are stuck in a loop."""

import argparse
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from pytest_xrepotest import Answer, Task
from pytest_xrepotest.benchmarks.equivalence.extraction import extract_docstring, extract_function
from pytest_xrepotest.benchmarks.patch.extraction import extract_diff
from pytest_xrepotest.benchmarks.suite.submissions import text_to_judge
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.errors import BadArchive
from pytest_xrepotest.registry import Registry

#: A test in each language. `NN` stands for a number that differs each time.
TESTS = {
    "go": 'package a\nimport "testing"\nfunc TestNN(t *testing.T) {\n\tf("NN")\n}',
    "julia": '@testset "NN" begin\n    @test f("NN") == 1\nend',
    "php": "<?php\nclass ANNTest extends TestCase {\n    function testNN() { f('NN'); }\n}",
    "python": "import a\ndef test_NN():\n    assert f('NN')",
    "ruby": "describe 'NN' do\n  it('NN') { f }\nend",
    "rust": '#[test]\nfn test_NN() {\n    f("NN");\n}',
}
DIFF = "--- a/NN\n+++ b/NN\n@@ -1 +1 @@\n-a\n+b"
SIGNS = ("\n", " ", "`", "(", "{", "a", "a ", '\\"', "'", "#=", "/*", "<<A", ".~~~", "<think></think>", "<|im_end|> a")


def loops(tag: str, code: str) -> Iterator[tuple[str, str, str, str]]:
    """Each one's name, what comes before it, what is repeated, and what comes after it."""
    broken, head = code[:-4], f"```{tag} a.txt\n"
    yield "blocks", "", f"Again:\n{head}{code}\n```\n", ""
    yield "broken blocks", "", f"Again:\n{head}{broken}\n```\n", ""
    yield "blocks of another language", "", "```sh\nmake 'NN\n```\n", ""
    yield "unclosed blocks", "", f"{head}{code}\n", ""
    yield "one block", head, f"{code}\n", "```\n"
    yield "one broken block", head, f"{broken}\n", f"```\n{head}{code}\n```\n"
    yield "unfenced code", "", f"{code}\n\nAgain.\n\n", ""
    yield "fences", "", "```\n", ""
    yield "channels", "", f"<|channel|>analysis<|message|>{head}{code}<|end|>", ""
    for sign in SIGNS:
        yield f"{sign!r} in prose", f"{code}\n", sign, "x"
        yield f"{sign!r} in a block", f"{head}{code}\n", sign, f"x\n```\n{head}{code}\n```\n"


def extractors() -> Iterator[tuple[str, str, str, Callable[[Answer], object]]]:
    registry = Registry([])
    place = {"task_id": 0, "function_name": "f", "file_path": "a/a", "focal_code": "def f(x): return x"}
    component = {"name": "f", "signature": "", "start_line": 1, "end_line": 1}
    tasks = {name: Task(**place, language=name, function_component=component) for name in TESTS}
    for name, code in TESTS.items():
        yield name, name, code, partial(extract_test, task=tasks[name], language=registry.language(name))
    function = "import a\ndef f(x):\n    return f('NN')"
    yield "function", "python", function, partial(extract_function, task=tasks["python"])
    yield "docstring", "python", function, partial(extract_docstring, task=tasks["python"])
    yield "patch", "diff", DIFF, lambda answer: extract_diff(answer.text)
    yield "suite", "go", TESTS["go"], text_to_judge


def seconds(extract: Callable[[Answer], object], before: str, repeated: str, after: str, size: int) -> float:
    loop = "".join(repeated.replace("NN", str(number)) for number in range(size // len(repeated)))
    answer = Answer(text=before + loop + after)
    started = time.process_time()
    with suppress(BadArchive):
        extract(answer)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=50_000, help="characters of the smaller replies")
    parser.add_argument("--times", type=int, default=4, help="how much larger the others are")
    parser.add_argument("--only", nargs="*", help="languages, or function, docstring, patch or suite")
    parser.add_argument("--loops", default="", help="a pattern for the names of the loops to try")
    parser.add_argument("--shown", type=int, default=1, help="how many of the slowest loops to show for each")
    arguments = parser.parse_args()
    sizes = (arguments.size, arguments.size * arguments.times)
    for name, tag, code, extract in extractors():
        if arguments.only and name not in arguments.only:
            continue
        chosen = (each for each in loops(tag, code) if re.search(arguments.loops, each[0]))
        found = {loop: [seconds(extract, *parts, size) for size in sizes] for loop, *parts in chosen}
        small, large = map(sum, zip(*found.values(), strict=True))
        print(f"{name}: {arguments.times} times the characters take {large / small:.1f} times as long", flush=True)
        for loop in sorted(found, key=lambda each: -found[each][1])[: arguments.shown]:
            print(f"  {loop}: {found[loop][0]:.2f} s and {found[loop][1]:.2f} s", flush=True)


if __name__ == "__main__":
    main()
