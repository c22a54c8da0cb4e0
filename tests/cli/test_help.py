"""Each command's help gives the defaults that the command really uses."""

import re
from contextlib import suppress

import pytest

from pytest_xrepotest.benchmarks import benchmark_named
from pytest_xrepotest.cli import common, main
from pytest_xrepotest.options import OPTIONS
from pytest_xrepotest.options.parsing import make_settings


class Settled(Exception):
    pass


@pytest.mark.parametrize(
    "line",
    [
        "run --model m",
        "responses --model m",
        "repair --lang go",
        "eval",
        "prompts",
        "validate",
        "specify --model m -o out",
        "analyze perplexity --model m",
        "suite make tool --spec spec --tests tests -o out",
    ],
)
def test_a_number_in_a_commands_help_is_the_one_in_its_settings(line, capsys, monkeypatch):
    def settle(*arguments):
        raise Settled(make_settings(*arguments))

    monkeypatch.setenv("COLUMNS", "1000")
    monkeypatch.setattr(common, "make_settings", settle)
    with suppress(SystemExit):
        main([*line.split(), "--help"])
    entries = (" ".join(each.split()) for each in capsys.readouterr().out.split("\n  --")[1:])
    stated = (re.match(r"([a-z-]+) .*\(default: ([\d.]+)[;)]", each) for each in entries)
    numbers = {found[1].replace("-", "_"): float(found[2]) for found in stated if found}
    with pytest.raises(Settled) as raised:
        main(line.split())
    used = raised.value.args[0].model_dump(include=set(numbers), exclude_none=True)
    assert used
    assert used == {name: numbers[name] for name in used}


@pytest.mark.parametrize("benchmark", ["equivalence", "equivalence-code", "suite", "suite-code", "patch"])
def test_a_benchmarks_own_defaults_are_in_the_help(benchmark):
    helps = {option.name: option.help for option in OPTIONS}
    for name, value in benchmark_named(benchmark).defaults.items():
        if name not in ("lang", "mutation"):
            shown = value if isinstance(value, str) else f"{value:g}"
            assert re.search(rf"default: {shown}\)|; {shown} in (\S+ and )?{benchmark}[ ;)]", helps[name]), name
