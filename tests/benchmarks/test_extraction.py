"""Taking the test out of a reply, in every language."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_xrepotest import Answer, Task
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.run.registry import Registry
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
