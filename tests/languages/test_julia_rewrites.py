"""Julia's rewrites change a method's text, and leave alone whatever could change its behaviour."""

import re
from random import Random

import pytest

from pytest_xrepotest.languages.julia import language
from pytest_xrepotest.languages.julia.variables import renamable
from pytest_xrepotest.mutation.mutants import edited, mutants_of
from pytest_xrepotest.protocols import Focal

JULIA = language()


def focal_of(source):
    return Focal("src/a.jl", source.encode(), JULIA.functions(source.encode())[0])


def versions(source):
    focal = focal_of(source)
    return [edited(JULIA, focal, each).function.text for each in JULIA.rewrites(focal, Random(1))]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("function f(a, b::Int=2, c...; k=1)\n x, y = a.a, k\n for i in b\n x += i\n end\nend", "a b c x y i"),
        ("f(a, b, c) = g(a; b) + g(c=c)", "a"),
        ("f(a, b, c) = (a, (; b), (c=1,))", "a"),
        ('function f(a, b, c)\n @assert b > 0\n lazy"$c" * "$a"\nend', "a"),
        ("f(a, b=b) = a + b", "a"),
        ("function f(a)\n global n\n n = a\nend", "a"),
        ("function f(a)\n for i in a\n sum = i\n end\n sum(a) + i\nend", "a"),
        ("function f()\n for i in i\n g(i)\n end\nend", ""),
        ("let n = 0\n global function f(a)\n n = a\n end\nend", "a"),
        ("f(a) = Base.@locals()", ""),
        ("f(a) = eval(:(a + 1))", ""),
    ],
)
def test_only_variables_whose_name_has_no_effect_are_renamed(source, names):
    assert [uses[0].text.decode() for uses in renamable(focal_of(source).function.node)] == names.split()


def test_a_field_keeps_the_name_of_a_renamed_variable():
    assert any(re.fullmatch(r"f\((\w{7,})\) = \1\.a", each) for each in versions("f(a) = a.a"))


@pytest.mark.parametrize(
    ("source", "count"),
    [("f(a) = a[1] + 2", 2), ("f(a) = a^2 + a^-1 + 3a + 0x04", 0), ("f(a=1) = g(Val{2}, :(3), @m(4))", 0)],
)
def test_an_integer_is_respelled_only_where_any_value_may_stand(source, count):
    assert sum("Base.xor" in each for each in versions(source)) == count


def test_a_method_that_an_unknown_macro_defines_gets_only_wider_gaps():
    found = versions("@rule function f(a)\n a > 1 ? a : 2\nend")
    assert {" ".join(each.split()) for each in found} == {"function f(a) a > 1 ? a : 2 end"}


def test_the_idle_statement_holds_every_word_that_a_mutant_adds_or_takes_away():
    source = 'function f(a)\n a < 30 && log(a)\n a -= 0.5\n return a == 1 ? "one" : !true\nend'
    idle = versions(source)[0].splitlines()[1].removesuffix("a < 30 && log(a)")
    words = re.compile(r'"\w*"|[\w.]+|[-+<>=&|]+|!=?')
    own = set(words.findall(source))
    changed = {
        word
        for each in mutants_of(JULIA, focal_of(source))
        for word in own ^ set(words.findall(each.focal.function.text))
    }
    assert {"31", "<=", "log", "+=", '""'} <= changed <= set(words.findall(idle))
