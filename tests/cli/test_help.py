"""Each command's help gives the defaults that the command really uses."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

from pytest_xrepotest import cli
from pytest_xrepotest.cli import main
from pytest_xrepotest.cli.original import DECLARATIONS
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
    assert "(default: 60; 900 in patch and reproduce; 3600 in suite and suite-code)" in shown
    assert "(default: standard; sliced in equivalence and equivalence-code)" in shown
    assert "(default: off; on in suite; under pytest, on in unit)" in shown


def documented():
    """Each group of the page of commands, with its commands and their examples."""
    _, *sections = (Path(__file__).parents[2] / "docs/commands.md").read_text().split("\n## ")
    row = re.compile(r"^\| \[?`([\w-]+)`.* \| `xrepotest (.*)` \|$", re.MULTILINE)
    return {section.partition("\n")[0]: dict(row.findall(section)) for section in sections}


def test_the_help_and_the_page_of_commands_have_every_command_in_the_same_groups(capsys):
    with suppress(SystemExit):
        main(["--help"])
    groups = re.findall(r"^([A-Z].*):\n((?:  .*\n)+)", capsys.readouterr().out, re.MULTILINE)
    listed = {title: re.findall(r"^  (\S+)", rows, re.MULTILINE) for title, rows in groups}
    assert listed == {title: list(examples) for title, examples in documented().items()}
    modules = (file for file in Path(cli.__file__).parent.glob("*.py") if "\ndef declare(" in file.read_text())
    assert {name for names in listed.values() for name in names} == {*(each.stem for each in modules), *DECLARATIONS}


@pytest.mark.parametrize(("name", "example"), [row for rows in documented().values() for row in rows.items()])
def test_each_example_is_a_valid_use_of_its_command(name, example):
    assert example.split()[0] == name
    assert callable(cli.parse(example.split()).command)


def test_eval_has_its_other_name():
    assert cli.parse(["evaluate", "--lang", "go"]) == cli.parse(["eval", "--lang", "go"])
