"""What is left of a Julia repository's tests, what a prompt says of it, and the tests as answers."""

import pytest

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia import language
from tests.support.cases import case_named, repos_of, task_record, write_jsonl
from tests.support.rebuilding import environments

JULIA = language()
KILN = repos_of("julia") / "Kiln"
FILES = {path.relative_to(KILN).as_posix(): path.read_bytes() for path in KILN.rglob("*") if path.is_file()}


def left_of(source, path="test/a.jl", **others):
    files = {path: source.encode(), **{f"test/{name}.jl": each.encode() for name, each in others.items()}}
    left = JULIA.support.without_cases(files).get(path)
    return None if left is None else " ".join(left.decode().rpartition("\n# The")[0].split())


@pytest.mark.parametrize(
    ("source", "left"),
    [
        ("check(x) = @test x > 0\nconst ROWS = 3\nrows = 4", None),
        ('@testset "all" begin\ninclude("b.jl")\nend', None),
        ("using A\n# @test g(1)\nexpected = 2\nf(x) = x\n@test f(2) == expected", "using A f(x) = x"),
        ("check(x) = @test x\nboth(x) = check(x)\nfor x in xs\nboth(x)\nend", "check(x) = @test x both(x) = check(x)"),
        ("function all_cases()\n@test f(1)\nend", ""),
        ("test_sum() = f(1) == 2\ntest_data() = 1\n@test test_sum()", "test_data() = 1"),
        ("module T\nusing A\ntest_a(model) = @test model\nend", "module T using A end"),
        ("using Aqua\nAqua.test_all(A)", "using Aqua"),
        ('@testset "a" begin\ninclude("b.jl")\n@test f(1)\nend', '@testset "a" begin include("b.jl") end'),
        ('@testitem "a" begin\ninclude("b.jl")\nend', ""),
        ("using A\n@test f(1) ¤¤ ?\ng(x) = x", "using A g(x) = x"),
        ('@testset "cut off" begin\n@test f(', ""),
    ],
)
def test_cases_go_and_helpers_stay(source, left):
    assert left_of(source) == left


def test_the_entry_file_keeps_its_set_up():
    source = "ENV[key] = 1\ncheck(1)\n@run_package_tests"
    assert left_of(source, "test/runtests.jl", helpers="check(x) = @test x") == "ENV[key] = 1"


def test_source_keeps_the_place_of_every_byte_without_its_test_items():
    source = 'module A\r\n@testitem "é" begin\r\n@test f(1)\r\nend\r\nf(x) = x\r\nend'.encode()
    left = JULIA.support.without_cases({"src/A.jl": source})["src/A.jl"]
    assert (left.split(), len(left), left.count(b"\r\n")) == (b"module A f(x) = x end".split(), len(source), 5)


def test_a_prompt_names_the_helpers_and_how_to_get_them():
    files = {**FILES, "test/spare.jl": b"spare(x; k=1) = x\nBase.show(io, x) = 1", "test/bench.jl": b"slow() = 1"}
    assert JULIA.support.helpers(files, "src/Kiln.jl") == [
        *("`BISQUE`", "`Firing`", "`glaze()`", "`samples(count::Int)`", "`check_cone(firing, expected)`"),
        "`Clays.porcelain()`",
        '`spare(x; k=1)`, after `include("spare.jl")`',
        '`raku()`, after `include("cones.jl")`',
    ]


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("indirect-call-into-a-crlf-file-of-a-submodule", "in the module `Shop.Till`."),
        ("keyword-method-in-a-submodule-of-the-entry-file", "in the module `Shop.Till`."),
        ("package-inside-another", "in the module `Coins`."),
        ("mutants-reach-an-extension", "after `using Dates`"),
        ("file-that-the-package-does-not-include", '`include("../scripts/labels.jl")`'),
    ],
)
def test_a_prompt_says_where_the_function_is(task_for, case, said):
    assert said in JULIA.rules(task_for("julia", case_named("julia", case)))


def test_an_excerpt_has_the_named_test_sets_and_the_cases_that_they_call():
    excerpt = JULIA.own_tests.tracer.excerpt
    code = excerpt(FILES, "test/cones.jl", ["the test set at 8:5"])
    assert ("check_cone" in code, '"too hot"' in code, code.count("\n")) == (True, False, 17)
    files = {
        "test/runtests.jl": b'include("a.jl")\ntest_a()',
        "test/a.jl": b"test_a() = @test f(1)\ntest_b() = @test 1",
    }
    assert excerpt(files, "test/runtests.jl", ["the whole file"]) == 'test_a() = @test f(1)\ninclude("a.jl")\ntest_a()'


@pytest.mark.docker
@pytest.mark.exhaustive
def test_own_tests_are_judged_where_their_file_stood(project):
    names = ("the-set-up-and-its-helpers-apply", "an-error-of-the-interpreter-earns-no-pass")
    names += ("an-overflow-of-the-interpreter-earns-no-pass", "bounds-are-checked-in-compiled-code")
    records = [task_record("julia", number, case_named("julia", name)) for number, name in enumerate(names)]
    tasks = write_jsonl(project.folder / "kiln.jsonl", records)
    options = (f"--xrepotest-tasks={tasks}", f"--xrepotest-repos={repos_of('julia')}", "--xrepotest-mutation")
    project.run("--xrepotest-model=own-tests", *options, bare=True)
    assert project.outcomes() == {0: "passed", 1: "passed", 2: "passed", 3: "no_own_test"}
    cone = project.rows()[0]
    assert ('"too hot"' in cone["test"][0], '"warmer"' in cone["test"][0]) == (True, False)
    assert cone["mutation_scores"][0]["killed_count"] > 0


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_trace_that_is_cut_short_is_an_error(task_for):
    task = task_for("julia", case_named("julia", "the-set-up-and-its-helpers-apply"))
    with environments() as pool, pool.whole(JULIA, task) as (sandbox, files):
        endless = {**files, "test/runtests.jl": files["test/runtests.jl"] + b"\nsleep(600)\n"}
        with pytest.raises(HarnessError, match="over --xrepotest-build-timeout"):
            JULIA.own_tests.tracer.trace(sandbox, endless, 5)


@pytest.mark.docker
def test_a_trace_loads_the_package_after_test_as_an_answer_does(task_for):
    task = task_for("julia", case_named("julia", "the-set-up-and-its-helpers-apply"))
    order = b"using Test\nplace(name) = findfirst(each -> nameof(each) == name, Base.loaded_modules_order)\n"
    with environments() as pool, pool.whole(JULIA, task) as (sandbox, files):
        sources = {path: each for path, each in files.items() if not path.startswith("test/")}
        tests = {"test/runtests.jl": order + b"@test place(:Test) < place(:Kiln)\n"}
        assert [each.status for each in JULIA.own_tests.tracer.trace(sandbox, sources | tests, 120)] == ["passed"]
