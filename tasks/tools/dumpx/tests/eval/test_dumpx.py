import subprocess
from pathlib import Path

import pytest

TOOL = Path("executable").absolute()


@pytest.fixture
def dumpx(tmp_path):
    def run(*arguments, content=b"ok"):
        (tmp_path / "in").write_bytes(content)
        done = subprocess.run([TOOL, *arguments], cwd=tmp_path, capture_output=True, timeout=5)
        return done.returncode, done.stdout.decode("latin-1"), done.stderr.decode()

    return run


def dump(content):
    lines = []
    for offset in range(0, len(content), 16):
        chunk = content[offset : offset + 16]
        digits = "  ".join(chunk[at : at + 4].hex(" ") for at in range(0, len(chunk), 4))
        text = "".join(chr(byte) if 0x20 <= byte <= 0x7E else "." for byte in chunk)
        lines.append(f"0x{offset:016x}: {digits:50}  {text}\n")
    return "".join(lines)


def test_example(dumpx):
    line = "0x0000000000000000: 48 65 6c 6c  6f 2c 20 77  6f 72 6c 64  21 0a 00 ff  Hello, world!...\n"
    assert dumpx("in", content=b"Hello, world!\n\0\xff") == (0, line, "")


@pytest.mark.parametrize("size", [0, 1, 2, 4, 5, 9, 15, 16, 17, 33])
def test_sizes(dumpx, size):
    content = bytes(range(65, 65 + size))
    assert dumpx("in", content=content) == (0, dump(content), "")


@pytest.mark.parametrize("byte", [0x00, 0x1F, 0x20, 0x7E, 0x7F, 0x80, 0xFF])
def test_text_part(dumpx, byte):
    assert dumpx("in", content=bytes([byte])) == (0, dump(bytes([byte])), "")


def test_large_file(dumpx):
    content = bytes(range(256)) * 257
    is_whole = dumpx("in", content=content) == (0, dump(content), "")
    assert is_whole


@pytest.mark.parametrize("line", ["in -o out", "--output out in", "-o other in -o out"])
def test_output_file(dumpx, tmp_path, line):
    assert dumpx(*line.split()) == (0, "", "")
    assert (tmp_path / "out").read_text() == dump(b"ok")
    assert not (tmp_path / "other").exists()


def test_output_is_never_replaced(dumpx, tmp_path):
    (tmp_path / "out").write_text("kept")
    assert dumpx("in", "-o", "out") == (1, "", "Error: output file 'out' already exists\n")
    assert (tmp_path / "out").read_text() == "kept"


def test_no_arguments(dumpx):
    status, text, errors = dumpx()
    assert (status, "v0.0.6" in text, "\nUsage: dumpx" in text, errors) == (0, True, True, "")


def test_name_with_a_dash(dumpx, tmp_path):
    (tmp_path / "-h").write_bytes(b"x")
    assert dumpx("-h") == (0, dump(b"x"), "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("in -o", "--output requires file"), ("in in", "multiple input files"), ("-o out", "missing input file")],
)
def test_bad_arguments(dumpx, line, cause):
    assert dumpx(*line.split()) == (1, "", f"Error: {cause}\n")


def test_missing_file(dumpx, tmp_path):
    status, text, errors = dumpx("missing", "-o", "out")
    assert (status, text, errors[:7], (tmp_path / "out").exists()) == (1, "", "Error: ", False)
