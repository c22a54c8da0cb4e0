"""Valid code that a grammar lacks costs at most its own function."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_xrepotest import build_prompt, load_tasks
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.errors import Unrunnable
from pytest_xrepotest.languages.python.candidates import Candidate
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.registry import Registry
from tests.support.cases import LANGUAGES
from tests.support.shops import copy_shop, crawl, names, write_files

REGISTRY = Registry([])
each_language = pytest.mark.parametrize("name", LANGUAGES)

#: What comes before a file's functions, a function with a name and a statement, and what comes after.
FILES = {
    "go": ("package a\n\n", "func {}(x int) int {{\n\t{}\n\treturn x + 1\n}}", ""),
    "julia": ("module A\n\n", "function {}(x)\n    {}\n    return x + 1\nend", "\nend"),
    "php": ("<?php\nclass A\n{\n  ", "function {}($x)\n  {{\n    {};\n    return $x + 1;\n  }}", "\n}"),
    "python": ("class A:\n  ", "def {}(x):\n    {}\n    return x + 1", ""),
    "ruby": ("class A\npublic\n  ", "def {}(x)\n    {}\n    x + 1\n  end", "\nend"),
    "rust": ("impl A {\n  ", "fn {}(x: u8) -> u8 {{\n    {};\n    x + 1\n  }}", "\n}"),
}
KNOWN = {
    "go": ['p := new("a")', "p := new(f(x))"],
    "julia": [
        "y = x.head === :for ? :in : :end",
        "while x!=0 end",
        "y = x > 1 ? (1 : x) : x[begin+1]",
        "public = where.a",
        r"""y = ['\U1f355', '\\', ''', "\x7 \${"]""",
        "y = all(@nospecialize(t) -> t, x)",
        "y = Float64(1)I",
        "a, b, = x",
        "∞ = 1",
        "y = [f(x) ~ 1, x ~ 2]",
        "open(x) do io end",
        "y = Int[;;]",
        "if x == 1\n        f(x)\n    elseif x == 2\n        ;\n    else\n        f(1)\n    end",
    ],
    "php": ["(void) f($x)", "exit(status: 1)"],
    "python": ["y = (x +\n  1)", "y = (x and\nx)", "type B[T = int] = list[T]", "y = *(x), *[1]"],
    "ruby": ["y = ->(a; b) { a }", "y = [:$/, :$;]", "case x\n    in ?& then 1\n    end"],
    "rust": ["m!(~x)", "try!(f())", "let A { #[cfg(a)] b, .. } = x", "let f = for<'a> |a: &'a u8| 1"],
}
#: No language has these, so they stand for whatever one may add.
UNKNOWN = ["y = x <=>> 1", "y = x unlike z w ?? ::", "y = f(x, {; => z})", "y = f(x,\n        <=>> x ??)"]


def file_with(name, statement):
    before, function, after = FILES[name]
    texts = [function.format(*each) for each in (("First", "f(1)"), ("Odd", statement), ("Last", "f(2)"))]
    margin = before.rpartition("\n")[2]
    return f"{before}{f'{chr(10) * 2}{margin}'.join(texts)}{after}\n".encode(), texts


def mutated(name, source, function):
    return [each.focal.function.text for each in mutants_of(REGISTRY.language(name), Focal("a", source, function))]


@pytest.mark.parametrize(("name", "statement"), [(name, each) for name in KNOWN for each in KNOWN[name]])
def test_a_function_with_a_known_gap_is_like_any_other(name, statement):
    source, texts = file_with(name, statement)
    language = REGISTRY.language(name)
    functions = language.functions(source)
    assert not language.parse(source).has_error
    assert [(each.text, each.is_sound) for each in functions] == [(each, True) for each in texts]
    assert texts[1].replace("x + 1", "x - 1") in mutated(name, source, functions[1])


@pytest.mark.parametrize(
    ("name", "around", "function"),
    [
        ("julia", "mutable struct S\n    const a::Int\n    b::Int\nend\nfunction ∘ end\n{}", "f(x) = x + 1"),
        ("julia", "@inline {}", "in(x::S, y) = x + 1"),
        ("python", "class A[T = int]:\n    {}", "def f[U: int = int](x):\n        return x + 1"),
        ("ruby", 'class A\n  def g = raise E, "no"\n  {}\nend', 'def f(x) = format "%d", *y, x + 1, a: 2'),
        ("ruby", "class Ü\n  def a = 1\n  {}\nend", "def f(x) = x + 1"),
        ("ruby", "{}", "def größe(x) = maß x + 1"),
        ("rust", 'unsafe extern "C" {{ pub safe fn g(); }}\n{}', "fn f(x: u8) -> u8 where (): A { x + 1 }"),
    ],
)
def test_a_known_gap_in_a_declaration_is_bridged(name, around, function):
    source = f"{around.format(function)}\n".encode()
    found = REGISTRY.language(name).functions(source)[-1]
    assert (found.text, found.is_sound) == (function, True)
    assert function.replace("x + 1", "x - 1") in mutated(name, source, found)


def test_a_comparison_without_spaces_is_not_taken_for_a_method():
    source = b"f(x, y) = (x!=0 || y!=0)\n"
    (function,) = REGISTRY.language("julia").functions(source)
    assert "f(x, y) = (x==0 || y!=0)" in mutated("julia", source, function)


@each_language
@pytest.mark.parametrize("statement", UNKNOWN)
def test_an_unknown_gap_marks_only_its_own_function(name, statement):
    language = REGISTRY.language(name)
    (source, texts), (plain, _) = file_with(name, statement), file_with(name, "f(3)")
    functions, expected = language.functions(source), language.functions(plain)
    assert language.parse(source).has_error
    assert [(each.text, each.is_sound) for each in functions] == list(zip(texts, (True, False, True), strict=True))
    assert [each.metadata for each in functions] == [each.metadata for each in expected]
    assert texts[1].replace("x + 1", "x - 1") in mutated(name, source, functions[1])
    assert mutated(name, source, functions[2]) == mutated(name, plain, expected[2]) != []


@pytest.mark.parametrize("literal", ["/::$/", '"a:$"', "'a:$'", "%r{a:$}", "/a| ?/ "])
def test_a_literal_that_looks_like_a_known_gap_is_left_alone(literal):
    source = file_with("ruby", UNKNOWN[0])[0].replace(b"f(1)", f"y = {literal}".encode())
    functions = REGISTRY.language("ruby").functions(source)
    assert [(each.name, each.is_sound) for each in functions] == [("First", True), ("Odd", False), ("Last", True)]


@pytest.mark.parametrize("name", ["php", "python", "ruby", "rust"])
def test_an_unknown_gap_in_a_types_heading_costs_none_of_its_methods(name):
    source, texts = file_with(name, "f(3)")
    functions = REGISTRY.language(name).functions(source.replace(b" A", b" A <=>> ?? B", 1))
    assert [(each.text, each.is_sound) for each in functions] == [(each, True) for each in texts]


@pytest.mark.parametrize("heading", ["class ??", "class A::<=>> < B", "module (??)", "class"])
def test_a_heading_without_a_readable_name_costs_none_of_its_methods(heading):
    source = f"{heading}\n  def a = 1\n  def b(x)\n    x\n  end\nend\n".encode()
    assert [(each.name, each.is_sound) for each in REGISTRY.language("ruby").functions(source)] == [
        ("a", True),
        ("b", True),
    ]


@each_language
@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(at=st.integers(0, 200), junk=st.text("(){}[]\"'`\\\n :;=~$#/*é∘end", max_size=12))
def test_whatever_is_found_has_the_sources_own_text(name, at, junk):
    source = file_with(name, KNOWN[name][0])[0]
    source = source[:at] + junk.encode() + source[at:]
    for function in REGISTRY.language(name).functions(source):
        assert function.node.text == source[function.node.start_byte : function.node.end_byte]


@pytest.mark.usefixtures("own_home")
def test_a_crawl_names_the_function_that_it_cannot_parse(tmp_path, capsys):
    files = {"known.jl": file_with("julia", "y = :for")[0], "unknown.rb": file_with("ruby", UNKNOWN[0])[0]}
    options = (tmp_path / "tasks.jsonl", write_files(tmp_path / "app", files), "--min-lines", 1)
    assert names(crawl(*options)) == ["first", "first", "last", "last", "odd"]
    said = capsys.readouterr().out
    assert "unknown.rb has syntax errors, or syntax that the grammar lacks, in Odd" in said
    assert "known.jl" not in said
    assert names(crawl(*options, "--include", "unparsed")).count("odd") == 2
    assert len(load_tasks(options[0])) == 6


@pytest.mark.usefixtures("own_home")
@pytest.mark.parametrize(
    "mode", ["standard", "sliced", "rag_bm25", pytest.param("lsp_context", marks=pytest.mark.docker)]
)
def test_a_function_that_is_not_found_in_its_text_fails_only_when_it_is_judged(tmp_path, mode):
    shop, tasks = copy_shop("rust", tmp_path), tmp_path / "tasks.jsonl"
    (record,) = crawl(tasks, shop, "--require-docstring")
    code = "pub fn wrapped() -> u8 { 1 }"
    source = f"{record['file_content']}\nwrap! {{ {code} }}\n".encode()
    (tmp_path / record["file_path"]).write_bytes(source)
    tasks.write_text(json.dumps({**record, "function_name": "wrapped", "focal_code": code}))
    (task,) = load_tasks(tasks)
    assert code in build_prompt(task, mode).user
    with pytest.raises(Unrunnable, match="the Rust grammar cannot read wrapped in shop/src/lib"):
        locate(REGISTRY.language("rust"), task, source)


@pytest.mark.parametrize(("value", "parses"), [("[1 if x\nelse 2]", True), ("[1 if x\nelse]", False)])
def test_python_itself_says_whether_a_candidate_parses(value, parses):
    (original,) = REGISTRY.language("python").functions(b"def f(x):\n    return x\n")
    assert Candidate(f"def f(x):\n    return {value}", original).root.has_error != parses


@each_language
@pytest.mark.parametrize(
    "statement", ["f(" + "1, " * 999 + "1)", 'f("' + '\\"' * 999 + '")', "f(" * 600 + ")" * 600], ids=len
)
def test_a_valid_line_that_repeats_itself_still_parses(name, statement):
    source, texts = file_with(name, statement)
    assert [(each.text, each.is_sound) for each in REGISTRY.language(name).functions(source)] == [
        (each, True) for each in texts
    ]
