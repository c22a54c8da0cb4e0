"""The tutorial's commands print what the page shows.

Each `console` block is run, in order and in one folder. In the output that it shows, a line of `...` stands for any
lines, and `...` within a line for any text, such as a time or a path.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.project import finish

ROOT = Path(__file__).parent.parent

#: The body of the test that each scripted model writes for each function.
REPLIES = {
    "small": {
        "ordinal": ['assert ordinal(1) == "st"', 'assert ordinal(11) == "st"'],
        "shipping_cost": ["assert shipping_cost(200) > 0"],
        "bulk_price": ["assert bulk_price(100, 10) == 1000"],
        "split_bill": ["assert split_bill(100, 3) == [34, 33, 33]"],
        "parse_price": ["assert callable(parse_price)"],
    },
    "large": {
        "shipping_cost": [
            "assert shipping_cost(1) == shipping_cost(1000) == 500",
            "assert shipping_cost(1001, express=True) == 1800",
            "pytest.raises(ValueError, shipping_cost, 0)",
        ],
        "bulk_price": ["assert bulk_price(100, 9) == 900", "assert bulk_price(100, 10) == 900"],
        "split_bill": ["assert split_bill(101, 3) == [34, 34, 33]"],
        "parse_price": ['assert parse_price("$12.50") == parse_price("12.5") == 1250'],
    },
}


def reply_to(request):
    bodies = REPLIES[request.body["model"]]
    # A prompt may name a function's neighbours, but it shows the task's own definition first.
    function = re.search(rf"def ({'|'.join(bodies)})\(", request.prompt)[1]
    module = "inflection" if function == "ordinal" else "pricing"
    body = "".join(f"    {line}\n" for line in bodies[function])
    imports = "import pytest\n" if "pytest" in body else ""
    return f"```python\n{imports}from {module} import {function}\n\n\ndef test_{function}():\n{body}```"


def steps_in(page):
    """Each command, with the output that is shown below it."""
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", page):
        for step in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]:
            command, _, shown = step.partition("\n")
            yield command, shown


def plain_lines(text):
    """Without blank lines, and without the padding that depends on the terminal's width."""
    lines = (re.sub(r"([=_-])\1{2,}", r"\1\1\1", " ".join(line.split())) for line in text.splitlines())
    return [line for line in lines if line]


def shows(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in plain_lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in plain_lines(printed))))


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("=== a ===\nb  1\nc in 2s", True),
        ("...\nc in ...s", True),
        ("...\nb 2\n...", False),
        ("=== a ===\nc in 2s", False),
        ("...\nb 1", False),
    ],
)
def test_only_what_is_marked_may_be_left_out(shown, is_right):
    assert shows(shown, "===== a =====\n\nb 1\nc in 2s\n") == is_right


@pytest.mark.docker
@pytest.mark.slow
def test_the_tutorial_shows_what_its_commands_print(project, endpoint, tmp_path):
    project.folder = tmp_path / "checkout"
    shutil.copytree(ROOT / "examples/pricing", project.folder / "examples/pricing")
    # A cache of its own, as the page shows a first run.
    project.write("pytest.ini", "[pytest]\nxrepotest_cache = cache\n")
    project.environment["OPENAI_BASE_URL"] = endpoint.url
    endpoint.respond = reply_to
    steps = list(steps_in((ROOT / "docs/tutorial.md").read_text()))
    assert steps
    wrong = []
    for command, shown in steps:
        print("$", command)
        if not shows(shown, finish(project.start_program(*shlex.split(command))).output):
            wrong.append(command)
    assert wrong == []
    assert "test_shipping_cost" in project.report()
