import subprocess
from pathlib import Path

import pytest

TOOL = Path("executable").absolute()


def counts(text, *arguments):
    given = text if isinstance(text, bytes) else text.encode()
    done = subprocess.run([TOOL, *arguments], input=given, capture_output=True, timeout=5)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def report(header, *rows, places=0):
    total, so_far, lines = sum(weight for weight, _ in rows), 0, [header]
    for number, (weight, line) in enumerate(rows, 1):
        so_far += 100 * weight / total
        lines.append(f"({number:3}) {weight:8.{places}f} ({100 * weight / total:4.1f}%,{so_far:5.1f}%): {line}")
    return 0, "\n".join(lines) + "\n", ""


def test_rows():
    rows = "(  1)        2 (66.7%, 66.7%): a\n(  2)        1 (33.3%,100.0%): b\n"
    assert counts("a\nb\na\n") == (0, f"3 counts\n{rows}", "")


def test_no_input():
    assert counts("") == (0, "0 counts\n", "")


def test_empty_and_unfinished_lines():
    assert counts("\nx \n\nx") == report("4 counts", (2, ""), (1, "x"), (1, "x "))


def test_ties():
    assert counts("b\na\nB\n") == report("3 counts", (1, "B"), (1, "a"), (1, "b"))


def test_files_instead_of_standard_input(tmp_path):
    (tmp_path / "one").write_text("x 2\ny 1\n")
    (tmp_path / "two").write_text("x 2\n")
    expected = report("5 counts (weighted integral)", (4, "x 2"), (1, "y 1"))
    assert counts("z\n", tmp_path / "one", "-i", tmp_path / "two") == expected


@pytest.mark.parametrize("option", ["-i", "-w"])
def test_whole_weights(option):
    expected = report("19 counts (weighted integral)", (12, "7 of 12 kB"), (7, "v1.7"))
    assert counts("v1.7\n7 of 12 kB\n", option) == expected


def test_whole_weight_without_digits():
    assert counts("none\n", "-i") == report("1 counts (weighted integral)", (1, "none"))


def test_negative_whole_weights():
    expected = report("4 counts (weighted integral)", (9, "c +9"), (-8, "b -8"), (3, "a 3"))
    assert counts("a 3\nb -8\nc +9\n", "-i") == expected


def test_fractional_weights():
    expected = report("10.0 counts (weighted fractional)", (7, "b 7"), (3, "a 1.5s"), places=1)
    assert counts("a 1.5s\nb 7\na 1.5s\n", "-f") == expected


def test_fractional_weight_without_digits():
    assert counts("none\n", "-f") == report("1.0 counts (weighted fractional)", (1, "none"), places=1)


def test_negative_fractional_weights():
    expected = report("2.0 counts (weighted fractional)", (4, "c 4"), (-2.5, "b -2.5"), (0.5, "a 0.5"), places=1)
    assert counts("a 0.5\nb -2.5\nc 4\n", "-f") == expected


def test_erasing_whole_weights():
    expected = report("8 counts (weighted integral, erased)", (7, "1 took NNN ms"), (1, "idle"))
    assert counts("1 took 9 ms\nidle\n1 took -2 ms\n", "-i", "-e") == expected


def test_erasing_fractional_weights():
    expected = report("4.0 counts (weighted fractional, erased)", (4, "t=NNNs"), places=1)
    assert counts("t=1.5s\nt=2.5s\n", "-e", "-f") == expected


def test_erasing_needs_weights():
    assert counts("a 5\n", "-e") == report("1 counts", (1, "a 5"))


def test_last_kind_of_weight():
    assert counts("a 2.5\n", "-f", "-i") == report("5 counts (weighted integral)", (5, "a 2.5"))


@pytest.mark.parametrize("option", ["-h", "--help"])
def test_help(option):
    status, text, _ = counts("tallied\n", option)
    assert (status, text[:8], "-f" in text, "tallied" in text) == (0, "counts: ", True, False)


def test_version():
    assert counts("a\n", "--version") == (0, "counts-1.0.7\n", "")


def test_unknown_option():
    assert counts("", "-x") == (1, "", "counts: unknown option `-x`\n")


def test_weight_over_64_bits():
    assert counts(f"a {2**63}\n", "-i") == (1, "", f"counts: integral weight of `{2**63}` exceeds 64 bits\n")


@pytest.mark.parametrize("arguments", [["missing"], []], ids=["missing", "binary"])
def test_unreadable_input(arguments):
    status, text, errors = counts(b"\xff\n", *arguments)
    assert (status, text, errors[:8]) == (1, "", "counts: ")
