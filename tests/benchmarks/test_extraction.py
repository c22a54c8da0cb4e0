"""Taking the test out of a reply, in every language."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_xrepotest import Answer, Task
from pytest_xrepotest.benchmarks.fences import split
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.registry import Registry
from tests.support.cases import LANGUAGES, case_named, task_record

REGISTRY = Registry([])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
each_language = pytest.mark.parametrize("name", LANGUAGES)

PROSE = st.lists(
    st.sampled_from(
        [
            "",
            "Here is the test:",
            "## Notes",
            "- It covers (nearly) every branch.",
            "1. Run it with `make test`.",
            "This describes the test, using the package in the end.",
            "Größe – 大きさ 📦",  # noqa: RUF001
            "```sh\nmake test\n```",
            '```json\n{"passed": true}\n```',
        ]
    ),
    max_size=4,
).map("\n".join)
REASONING = st.sampled_from(
    ["", "<think>\n{}\n</think>\n", "{}\n</think>\n", "<THINKING>{}</THINKING>", "{} </think>\n"]
)


def subject(name):
    """A task, its language, and a test for it as plain code."""
    case = case_named(name, "thorough-test-kills-mutants")
    code = case["reply"].strip().split("\n", 1)[1].removesuffix("```").strip()
    return Task(**task_record(name, 0, case)), REGISTRY.language(name), code


def extract(name, reply, **options):
    task, language, _ = subject(name)
    found = extract_test(Answer(text=reply, **options), task, language)
    return found and found.strip()


@each_language
@seeded
@given(
    before=PROSE,
    after=PROSE,
    reasoning=REASONING,
    fence=st.sampled_from(["```", "````", "~~~"]),
    tag=st.sampled_from(["", "{}", " {} ", "{} title=a_test", "{}:a_test"]),
    margin=st.sampled_from(["", "   ", "> "]),
    newline=st.sampled_from(["\n", "\r\n"]),
    capitals=st.booleans(),
)
def test_a_fenced_test_comes_out_whole(name, before, after, reasoning, fence, tag, margin, newline, capitals):
    code = subject(name)[2]
    draft = reasoning.format(f"A try:\n```{name}\n{code.replace('1', '77')}\n```\nNo.")
    block = f"{fence}{tag.format(name.upper() if capitals else name)}\n{code}\n{fence}"
    indented = "\n".join(margin + line for line in block.split("\n"))
    assert extract(name, f"{draft}{before}\n{indented}\n{after}".replace("\n", newline)) == code


@each_language
@seeded
@given(before=PROSE, after=PROSE)
def test_an_unfenced_test_comes_out_whole(name, before, after):
    code = subject(name)[2]
    assert extract(name, f"{before}\n\n{code}\n\n{after}") == code


@pytest.mark.parametrize(
    ("name", "last"),
    [("php", "const LIMIT = 3;"), ("php", "define('LIMIT', 3);"), ("rust", "const LIMIT: u8 = 3;")],
)
def test_an_unfenced_test_keeps_a_statement_after_its_last_block(name, last):
    code = f"{subject(name)[2]}\n\n{last}"
    assert extract(name, f"{code}\n\nIt checks the limit;\nand the rest.") == code


@each_language
@seeded
@given(prose=PROSE)
def test_prose_is_no_code(name, prose):
    assert extract(name, prose) is None


@each_language
@seeded
@given(
    pieces=st.lists(st.one_of(st.text(max_size=30), st.sampled_from(["```", "\n", "<think>", "</think>", "end", "}"])))
)
def test_any_text_can_be_handled(name, pieces):
    assert isinstance(extract(name, "".join(pieces)), str | None)


@each_language
@pytest.mark.parametrize("reply", ["<think>\n{block}", "<think>{block}\n</think>\nI give up.", "{block}\n</think>"])
def test_a_draft_in_the_reasoning_is_never_taken(name, reply):
    assert extract(name, reply.format(block=f"\n```{name}\n{subject(name)[2]}\n```")) is None


@each_language
def test_an_echo_of_the_source_is_not_part_of_the_test(name):
    task, _, code = subject(name)
    for echo in (task.file_content, task.focal_code):
        assert extract(name, f"```{name}\n{echo}\n```\nAnd the test:\n```{name}\n{code}\n```") == code
        assert extract(name, f"```{name}\n{echo}\n```") is None


@each_language
def test_a_block_that_is_given_twice_counts_once(name):
    code = subject(name)[2]
    assert extract(name, f"```{name}\n{code}\n```\nAgain:\n```{name}\n{code}\n```") == code


@each_language
@pytest.mark.parametrize("ending", ["", "```"])
def test_a_fence_may_be_left_open_or_closed_on_the_last_line(name, ending):
    code = subject(name)[2]
    assert extract(name, f"Sure: ```{name}\n{code}{ending}") == code


@each_language
def test_a_processed_answer_is_kept_unless_it_is_still_a_reply(name):
    code = subject(name)[2]
    assert extract(name, code, form="either") == code
    assert extract(name, f"Here it is:\n```{name}\n{code}\n", form="either") == code


def test_tags_and_fences_inside_strings_are_code():
    code = 'RSpec.describe "tags" do\n  it "strips" do\n    text = <<~MD\n      ```\n    MD\n    expect(text + "</think>").to be\n  end\nend'  # noqa: E501
    assert extract("ruby", f"```ruby\n{code}\n```") == code


def fenced(name, code):
    return f"```{name}\n{code}\n```"


@each_language
@pytest.mark.parametrize(
    "ending",
    [
        "\n```This covers every branch.",
        "\n``` Run it like this:\n```sh\nmake test\n```",
        "\n```Done",
        "\n```### Notes\nNone.",
        "\n```sh\nmake test\n```",
        "\n```<|eot_id|>",
        "\n```</s>\n",
        "```That is all.",
        "<|im_end|>\n<|endoftext|>",
        "\n<end_of_turn>",
        "\n```<|im_end|>\n<|im_start|>user\nAnother one.\n<|im_start|>assistant\n{other}",
        "<|eot_id|>assistant\n\n{other}",
    ],
)
def test_what_follows_the_code_is_left_out(name, ending):
    code = subject(name)[2]
    assert extract(name, f"```{name}\n{code}" + ending.format(other=fenced(name, code.replace("1", "77")))) == code


@each_language
@pytest.mark.parametrize("token", ["<|eot_id|>", "<｜end▁of▁sentence｜>", "</s>\nMore text."])  # noqa: RUF001
def test_an_unfenced_test_keeps_its_last_line_before_a_token(name, token):
    code = subject(name)[2]
    assert extract(name, code + token) == code


#: A test in each language, around a string or a comment of several lines.
AROUND_TEXT = [
    ("go", 'package a\n\nimport "testing"\n\n/* Reads\n{}\n*/\nfunc TestPage(t *testing.T) {{ read() }}'),
    ("julia", 'using Test\npage = """\n{}\n"""\n@test read(page) == 1'),
    ("julia", '@testset "page" begin\n    @test read(raw"""\n{}""") == 1\nend'),
    (
        "php",
        "<?php\nclass PageTest extends TestCase {{\n  function testPage() {{\n    read(<<<'MD'\n{}\nMD);\n  }}\n}}",
    ),
    ("php", "class PageTest extends TestCase {{\n  function testPage() {{\n    read('\n{}');\n  }}\n}}"),
    ("python", 'PAGE = """\n{}\n"""\n\ndef test_page():\n    assert read(PAGE) == 1'),
    ("python", "def test_page():\n    page = '''\n{}'''\n    assert read(page) == 1"),
    ("ruby", "PAGE = <<~'MD'\n{}\nMD\nRSpec.describe Page do\n  it('reads') {{ read(PAGE) }}\nend"),
    ("ruby", "RSpec.describe Page do\n  it 'reads' do\n    read('\n{}')\n  end\nend"),
    ("rust", '#[test]\nfn page() {{\n    read(r#"\n{}\n"#);\n}}'),
    ("rust", '#[test]\nfn page() {{\n    read("\n{}");\n}}'),
]


@pytest.mark.parametrize(("name", "template"), AROUND_TEXT)
@pytest.mark.parametrize("text", ["# Page\n```sh\nmake\n```", "```", "```\na\n```\n" * 40 + "<|im_end|>\n```"])
@pytest.mark.parametrize(
    "reply", ["```{}\n{}\n```", "```{}\n{}\n```It's run by:\n```sh\nmake\n```\n", "```{}\n{}", "Here:\n\n{1}\n\nDone."]
)
def test_a_fence_inside_a_string_does_not_end_the_test(name, template, text, reply):
    code = template.format(text)
    assert extract(name, reply.format(name, code)) == code


def test_a_string_that_a_draft_leaves_open_does_not_swallow_its_correction():
    code = 'def test_page():\n    assert read("""a""") == 1'
    draft = code.replace('a"""', "a")
    assert extract("python", f"{fenced('python', draft)}\nI mean:\n{fenced('python', code)}") == code


@each_language
@pytest.mark.parametrize("tag", ["unittest", "scss", "a_test.txt", "{}test", "markdown\n# Test\n```{}"])
def test_a_test_is_known_under_any_tag(name, tag):
    code = subject(name)[2]
    assert extract(name, f"```{tag.format(name)}\n{code}\n```\n```sh\nmake test\n```") == code


@each_language
@pytest.mark.parametrize("gap", ["", " "])
def test_code_can_start_on_the_line_of_its_fence(name, gap):
    code = subject(name)[2]
    assert extract(name, f"```{name}{gap}{code}\n```").split() == code.split()


def test_a_test_in_another_language_is_no_code():
    assert extract("ruby", "```js\ndescribe('a', () => {\n  it('b', function () { c(); });\n});\n```") is None


RUNNERS = [
    ("go", 'package main\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {\n\tos.Exit(testing.RunTests(m, nil))\n}'),
    ("go", "func TestMain(m *testing.M) {\n\tcode := m.Run()\n\tos.Exit(code)\n}"),
    ("go", "package main\n\nfunc main() {\n\ttesting.Main(nil, nil, nil, nil)\n}"),
    ("julia", 'using Test\n@testset "all" begin\n    include("test_a.jl")\nend'),
    ("julia", "using Pkg\nPkg.test()"),
    ("php", "<?php\nrequire 'vendor/autoload.php';\nrequire_once 'tests/ATest.php';"),
    ("php", "use PHPUnit\\Framework\\TestSuite;\nclass All extends TestSuite { static function suite() {} }"),
    ("python", "import unittest\nfrom test_a import TestA\n\ndef suite():\n    return unittest.TestSuite([TestA()])"),
    ("python", "if __name__ == '__main__':\n    pytest.main()"),
    ("ruby", "require 'rspec/autorun'\nrequire_relative 'a_spec'"),
    ("ruby", "RSpec.describe 'all' do\n  load 'spec/a_spec.rb'\nend"),
    ("rust", "#[cfg(test)]\nmod a_tests;"),
    ("rust", '#[cfg(test)]\nmod all {\n    use super::*;\n    include!("a_tests.rs");\n}'),
]


@pytest.mark.parametrize(("name", "runner"), RUNNERS)
def test_a_block_that_only_runs_the_tests_is_left_out(name, runner):
    code = subject(name)[2]
    assert extract(name, f"{fenced(name, code)}\nTo run it:\n{fenced(name, runner)}") == code


@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("go", "func TestMain(m *testing.M) {\n\tprepare()\n\tm.Run()\n}"),
        ("go", "func TestMain(t *testing.T) {\n\tfmt.Println(1)\n}"),
        ("julia", '@testset "all" begin\n    check_everything()\nend'),
        ("php", "class Fake { function total() { return 'ATest.php'; } }"),
        ("python", "@pytest.fixture\ndef kiln():\n    return unittest.TestSuite()"),
        ("ruby", "require 'rspec/autorun'\ndef kiln; end"),
        ("rust", "mod fakes { pub struct Fake; }"),
    ],
)
def test_a_block_that_does_more_than_run_the_tests_stays(name, block):
    assert block in extract(name, f"{fenced(name, subject(name)[2])}\nAnd:\n{fenced(name, block)}")


ANALYSIS = "<|channel|>analysis<|message|>"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


@each_language
@pytest.mark.parametrize(
    "reply",
    [
        ANALYSIS + "Let's try:\n{draft}\nThat's wrong." + FINAL + "Here's one:\n{test}<|return|>",
        "<|start|>assistant" + ANALYSIS + "{draft}\nA lone ` here." + FINAL + "{test}",
        "We try:\n{draft}" + FINAL + "{test}",
        "<|channel|>final <|constrain|>code<|message|>{test}\nDone.<|end|>" + ANALYSIS + "{draft}",
        ANALYSIS + "Hm.<|end|><|channel|>commentary to=python<|message|>{draft}<|call|>" + FINAL + "{test}",
        "analysisWe try:\n{draft}\nNo.assistantfinal{test}",
        "We try:\n{draft}\nNo.assistantfinal{test}",
        "final{test}",
        "[THINK]{draft}[/THINK]{test}",
        "<|channel>thought\n{draft}<channel|>{test}",
    ],
)
def test_only_the_final_channel_is_taken(name, reply):
    code = subject(name)[2]
    assert extract(name, reply.format(draft=fenced(name, code.replace("1", "77")), test=fenced(name, code))) == code


@each_language
@pytest.mark.parametrize("reply", [ANALYSIS + "{}", "analysisWe try:\n{}", ANALYSIS + "{}" + FINAL + "I cannot."])
def test_a_draft_in_the_analysis_channel_is_never_taken(name, reply):
    assert extract(name, reply.format(fenced(name, subject(name)[2]))) is None


@pytest.mark.parametrize("before", ["", ANALYSIS + "Easy." + FINAL])
def test_the_tokens_of_a_chat_format_can_be_a_tests_data(before):
    code = f'TEXT = """\n{ANALYSIS}a\n{FINAL}b\n<|return|>\n"""\n\ndef test_a():\n    assert cut("assistantfinal</s>")'
    assert extract("python", before + fenced("python", code)) == code


@pytest.mark.parametrize(
    ("reply", "files"),
    [
        ("```md a.md\n# A\n```sh\nmake\n```\n```\n```c b.c\nb\n```Done.", ["# A\n```sh\nmake\n```", "b"]),
        ("```c a.c\na\n```c b.c\nb\n```<|im_end|>", ["a", "b"]),
        ('```py a.py\na = """\n```"""\n```', ['a = """\n```"""']),
    ],
)
def test_without_a_language_the_fences_in_a_block_pair_up(reply, files):
    assert [block.code for block in split(reply)[0]] == files


@each_language
@seeded
@given(
    rounds=st.integers(1, 60),
    between=PROSE,
    closer=st.sampled_from(["```", "```That is all.", "``` Again:"]),
    loop=st.sampled_from(["", "a ", "\n", "```\n", "#=", '\\"']),
)
def test_a_reply_that_loops_gives_its_test_once(name, rounds, between, closer, loop):
    code = subject(name)[2]
    assert extract(name, f"```{name}\n{code}\n{closer}\n{between}\n" * rounds + loop * 300) == code


@pytest.mark.parametrize(("name", "template"), AROUND_TEXT)
@seeded
@given(lines=st.lists(st.sampled_from(["```", "```sh", "````", "~~~", "", "a b", "}", "end", "<|im_end|>", "}```"])))
def test_no_lines_of_a_string_end_the_test(name, template, lines):
    code = template.format("\n".join(lines))
    assert extract(name, f"{fenced(name, code)}\nRun:\n```sh\nmake\n```") == code
