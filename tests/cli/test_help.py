"""Each command's help gives the defaults that the command really uses."""

import re
from contextlib import suppress

import pytest

from pytest_xrepotest.cli import main
from pytest_xrepotest.registry import Registry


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
    make_settings = Registry.settings

    def settle(*arguments):
        raise Settled(make_settings(*arguments))

    monkeypatch.setenv("COLUMNS", "1000")
    monkeypatch.setattr(Registry, "settings", settle)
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


def test_the_benchmarks_own_defaults_are_in_the_help(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    with suppress(SystemExit):
        main(["run", "--help"])
    shown = capsys.readouterr().out
    assert "(default: 60; 900 in patch; 3600 in suite and suite-code)" in shown
    assert "(default: standard; sliced in equivalence and equivalence-code)" in shown
    assert "(default: off; on in suite)" in shown
