import json
import subprocess
from pathlib import Path

import pytest

TOOL = Path("executable").absolute()
VALUES = {
    "flat": {"b": 1, "a": None},
    "nested": {"a": [1, {"b": [True, False]}], "c": 2},
    "opening": [[[1]], [2]],
    "empty": [],
    "empty inside": {"a": {}, "b": [[], {}], "c": 0},
    "marks in strings": ["{[,: ]}", " "],
    "quotes": ['a", b', "\\", "x, y"],
    "escapes": {"\n": "\u00e9\t, "},
}


@pytest.fixture
def jsonxf(tmp_path):
    def run(*arguments, given=""):
        done = subprocess.run([TOOL, *arguments], input=given.encode(), cwd=tmp_path, capture_output=True, timeout=5)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run


@pytest.mark.parametrize("name", VALUES)
def test_indenting(jsonxf, name):
    assert jsonxf(given=json.dumps(VALUES[name])) == (0, json.dumps(VALUES[name], indent=2) + "\n", "")


@pytest.mark.parametrize("name", VALUES)
def test_minimizing(jsonxf, name):
    expected = json.dumps(VALUES[name], separators=(",", ":"))
    assert jsonxf("-m", given=json.dumps(VALUES[name], indent=3)) == (0, expected, "")


def test_whitespace_and_numbers(jsonxf):
    assert jsonxf("--minimize", "-t", "x", given=" [\t1.50 ,\r\n1e3 ]\n") == (0, "[1.50,1e3]", "")


def test_no_input(jsonxf):
    assert jsonxf() == (0, "", "")


def test_long_string(jsonxf):
    text = '["' + "a, b" * 20_000 + '",1]'
    is_whole = jsonxf("-m", given=text) == (0, text, "")
    assert is_whole


def test_records_indented(jsonxf):
    assert jsonxf(given="[1]{} []") == (0, "[\n  1\n]\n{}\n[]\n", "")


def test_records_minimized(jsonxf):
    assert jsonxf("-m", given="[1]{} []\n") == (0, "[1]\n{}\n[]", "")


@pytest.mark.parametrize(("option", "indent"), [("-t", "\t"), ("--tab", "")])
def test_another_indent(jsonxf, option, indent):
    assert jsonxf(option, indent, given="[[1],2]") == (0, json.dumps([[1], 2], indent=indent) + "\n", "")


@pytest.mark.parametrize(
    ("line", "expected"),
    [("-s [2]", "[2]"), ("--string [2] --input in", "[3]"), ("-i - -s [2]", "[1]"), ("-o -", "[1]")],
)
def test_source(jsonxf, tmp_path, line, expected):
    (tmp_path / "in").write_text("[3]")
    assert jsonxf("-m", *line.split(), given="[1]") == (0, expected, "")


def test_output_file(jsonxf, tmp_path):
    for name, text in {"in": "[ 1 ]", "out": "older and longer", "out.tmp": "mine"}.items():
        (tmp_path / name).write_text(text)
    assert jsonxf("-m", "-i", "in", "--output", "out") == (0, "", "")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "in": "[ 1 ]",
        "out": "[1]",
        "out.tmp": "mine",
    }


def test_in_place(jsonxf, tmp_path):
    (tmp_path / "in").write_text("[ 1 ]")
    assert jsonxf("-m", "-i", "in", "-o", "in") == (0, "", "")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"in": "[1]"}


@pytest.mark.parametrize("option", ["-h", "--help"])
def test_help(jsonxf, option):
    status, text, _ = jsonxf(option, given="[777]")
    assert (status, text[:7], "777" in text) == (0, "Usage: ", False)
    assert all(f"--{name}" in text for name in ("string", "input", "output", "tab", "minimize", "help"))


@pytest.mark.parametrize("option", ["-i", "-o"])
def test_file_that_cannot_be_opened(jsonxf, option):
    status, _, errors = jsonxf(option, "no/file")
    assert (status, errors.startswith("no/file: No such file")) == (1, True)


@pytest.mark.parametrize("line", ["--unknown", "-t", "-i ."])
def test_other_errors(jsonxf, line):
    status, _, errors = jsonxf(*line.split())
    assert (status, errors.count("\n")) == (1, 1)
