"""Julia's syntax, operators and report parsers, and how its runner tells a broken repository from a bad answer."""

import re
import shutil

import pytest

from pytest_xrepotest import Outcome, load_tasks
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia import language
from pytest_xrepotest.languages.julia.assertions import makes_an_assertion
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Edit, Focal, Mutant, Tally
from pytest_xrepotest.records import Fate
from tests.support.cases import case_named, repos_of, task_record, write_jsonl
from tests.support.rebuilding import environments

JULIA = language()
WIND = case_named("julia", "one-branch-gives-partial-coverage")


def focal_of(source):
    return Focal("src/a.jl", source.encode(), JULIA.functions(source.encode())[0])


def mutated(source, operator):
    mutants = mutants_of(JULIA, focal_of(source))
    return [mutant.focal.function.text for mutant in mutants if mutant.edit.operator == operator]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("function f(x::T; k=1)::Int where T\n x\nend", ["f"]),
        ('"doc"\n@inline Base.push!(s, x) = 1', ["Base.push!"]),
        ("Stack{T}(x) where {T} = 1", ["Stack{T}"]),
        ("a::A + b::A = 1", ["+"]),
        ("function outer()\n inner(x) = 1\nend", ["outer", "inner"]),
        ("function declared end\nx = 1\ny[1] = 2\nz::Int = 3\nf(k=1)\nfunction (x) x end", []),
    ],
)
def test_finds_methods_in_both_forms(source, names):
    functions = JULIA.functions(source.encode())
    assert [function.name for function in functions] == names
    assert [JULIA.function_at(source.encode(), each.node.start_byte).name for each in functions] == names


def test_a_method_knows_its_innermost_module():
    (function,) = JULIA.functions(b"module A\nmodule B\nf(x::Int) = x\nend\nend")
    assert (function.metadata["module"], function.signature, function.start_line) == ("B", "f(x::Int)", 3)


@pytest.mark.parametrize(
    ("block", "tests", "helper"),
    [
        ("Test.@test f(1) == 2", True, False),
        ('@testset "cut off" begin\n @test f(', True, False),
        ('# @test f(1)\nnote = "@test"', False, True),
        ("julia> @test f(1) == 2\nTest Passed", False, False),
        ("using Test\nstruct Fake end\nmake() = Fake()", False, True),
        ("Base.@kwdef struct Fake\n x = 1\nend", False, True),
        ("result = f(1)\nprintln(result)", False, False),
        ('include("test/runtests.jl")', False, False),
    ],
)
def test_tells_tests_from_helpers_and_usage(block, tests, helper):
    assert (JULIA.defines_tests(block), JULIA.is_helper(block)) == (tests, helper)


def test_prose_does_not_open_code():
    code = ["using Test", "import A: b", '@testset "a" begin', "@test f(1) == 2", "function f(x)", "for x in 1:3"]
    code += ["@test ok", "Random.seed!(1)"]
    prose = ["using Test is easy", "@test checks a value.", "function under test:", "for speeds in a storm"]
    prose += ["@test checks values", "f(1) is calm (always)", "Pkg.test()"]
    assert [line for line in code + prose if JULIA.opens_code(line)] == code


def test_static_invocation_is_a_name_below_any_call():
    assert JULIA.calls_by_name("@test push!(s, 1) == s", "Base.push!")
    assert JULIA.calls_by_name("@test A.f.(xs) == ys", "A.f")
    assert not JULIA.calls_by_name('@test g("f") # f(1)', "f")


@pytest.mark.parametrize(
    ("source", "operator", "expected"),
    [
        ("f(a) = a .+ a ÷ a", "arithmetic", ["f(a) = a .- a ÷ a", "f(a) = a .+ a * a"]),
        ("f(a) = a ≤ a", "boundary", ["f(a) = a < a"]),
        ("f(a) = a in a", "comparison", ["f(a) = a ∉ a"]),
        ("f(a) = a && a", "logic", ["f(a) = a || a"]),
        ("f(a) = !a", "negation", ["f(a) = a"]),
        ("f(a) = a ? a : a", "remove_branch", ["f(a) = false ? a : a"]),
        ("f(a=1) = g(Val{2}, 0x0f, :(3), @m(4))", "constant", ["f(a=1) = g(Val{2}, 0x10, :(3), @m(4))"]),
        ('f() = (error("why"), "")', "constant", ['f() = (error("why"), "mutant")']),
        ("f() = 0.5", "constant", ["f() = 1.5"]),
        ("function f(a) g(); return a end", "return_value", ["function f(a) g(); return nothing end"]),
        ("function f() a = g(); a = h(); a end", "remove_statement", ["function f() a = g(); nothing; a end"]),
        ("function f(a) g(); a end", "replace_body", ["function f(a) nothing end"]),
    ],
)
def test_operator(source, operator, expected):
    assert mutated(source, operator) == expected


def test_mutants_keep_every_line_in_place():
    source = "function f(a)\r\n  if a > 1 &&\r\n     a < 9\r\n    g(a,\r\n      2)\r\n  end\r\n  a\r\nend\r\n"
    assert {mutant.focal.function.end_line for mutant in mutants_of(JULIA, focal_of(source))} == {8}


@pytest.mark.parametrize(
    ("code", "checks", "asserts"),
    [
        ("f(1)\n@test true # ran", 0, False),
        ('@testset "a" begin f(1); @test(true) end', 0, False),
        ("check(f(1))\n@test true", 1, True),
        ("f(1) == 2 ? @test(true) : @test(false)", 0, True),
        ("@assert f(1) == 2\n@test true", 0, True),
        ("@test true == f(1)", 0, True),
    ],
)
def test_only_a_test_with_no_way_to_fail_lacks_an_assertion(code, checks, asserts):
    assert makes_an_assertion(code, checks) is asserts


@pytest.mark.docker
def test_the_log_shows_the_failure_without_the_drivers_frames(judges, task_for):
    log = judges().judge(task_for("julia", WIND), '@test wind_name(1) == "gale"\nmap(wind_name, [-1])\n@test true').log
    assert '"calm" == "gale"' in log
    assert "DomainError" in log
    assert "XRepoTestDriver" not in log


@pytest.mark.docker
def test_a_package_that_does_not_load_is_a_harness_error(tmp_path):
    package = shutil.copytree(repos_of("julia") / "Weather.jl", tmp_path / "Weather.jl")
    (package / "src" / "heating.jl").write_text('error("out of fuel")\n')
    (task,) = load_tasks(write_jsonl(tmp_path / "tasks.jsonl", [task_record("julia", 0, WIND)]), repos=tmp_path)
    source = (package / "src" / "wind.jl").read_bytes()
    with environments() as pool, pytest.raises(HarnessError, match="out of fuel"), pool.lend(JULIA, task) as lent:
        lent.runner.judge(Focal("src/wind.jl", source, JULIA.functions(source)[0]), "@test true", 10)


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_mutant_is_viable_only_if_it_compiles(task_for):
    task = task_for("julia", WIND)
    source = task.file_content.encode()

    def focal_with(statement):
        changed = source.replace(b'return "storm"', statement)
        return Focal("src/wind.jl", changed, JULIA.functions(changed)[0], is_mutant=True)

    focals = {"returns": focal_with(b"return 1"), "jumps": focal_with(b"@goto nowhere")}
    mutants = [Mutant(name, Edit("test", 0, 0, ""), 21, focal) for name, focal in focals.items()]
    with environments() as pool, pool.lend(JULIA, task) as lent:
        assert lent.runner.viable(focal_with(b'return "storm"'), mutants) == {"returns"}
        for name, focal in focals.items():
            lent.sandbox.write({f"{lent.sandbox.paths.repo}/{focal.path}": focal.source})
            assert lent.runner.judge(focal, "@test wind_name(99) == 1", 10).compiled is (name == "returns")


def fates_of(judges, task_for, name, code):
    verdict = judges(mutation=True).judge(task_for("julia", case_named("julia", name)), f"```julia\n{code}\n```")
    assert (verdict.outcome, verdict.mutation.note) == (Outcome.PASSED, ""), verdict.log
    return {(each.operator, each.line): each.fate for each in verdict.mutation.mutants}


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_mutant_that_takes_a_path_which_needs_the_compiler_gets_it(judges, task_for):
    fates = fates_of(judges, task_for, "an-error-of-the-interpreter-earns-no-pass", "@test warmer(10) == 11")
    assert (fates["comparison", 32], fates["arithmetic", 33]) == (Fate.SURVIVED, Fate.ASSERTION)


@pytest.mark.docker
def test_a_mutant_that_ends_the_driver_is_killed_and_the_later_ones_still_run(judges, task_for):
    code = "cone(950) == 0 && ccall(:kill, Cint, (Cint, Cint), ccall(:getppid, Cint, ()), 9)\n@test true"
    fates = fates_of(judges, task_for, "the-set-up-and-its-helpers-apply", code)
    assert (fates["comparison", 8], fates["arithmetic", 9]) == (Fate.CRASH, Fate.SURVIVED)


def package_with(tmp_path, addition):
    """The task for `wind_name`, in a copy of its package that has more code."""
    package = shutil.copytree(repos_of("julia") / "Weather.jl", tmp_path / "Weather.jl")
    with (package / "src" / "scales.jl").open("a") as file:
        file.write(addition)
    (task,) = load_tasks(write_jsonl(tmp_path / "tasks.jsonl", [task_record("julia", 0, WIND)]), repos=tmp_path)
    return task


def evidence_of(task, *codes):
    """Also returns why no fork server was used."""
    source = task.file_content.encode()
    focal = Focal("src/wind.jl", source, JULIA.functions(source)[0])
    with environments() as pool, pool.lend(JULIA, task) as lent:
        return [lent.runner.judge(focal, code, 60) for code in codes], lent.sandbox.server_faults


@pytest.mark.docker
def test_a_fork_has_tasks_timers_subprocesses_and_random_numbers_of_its_own(task_for):
    code = """
        @test fetch(Threads.@spawn (sleep(0.01); wind_name(1))) == "calm"
        @test read(pipeline(`echo a`, `cat`), String) == "a\\n"
        @test (@threadcall(:getpid, Cint, ())) == getpid()
        @test_throws StackOverflowError (down(n) = down(n + 1) + 1)(1)
        println("drawn: ", rand(UInt), tempname())
        left = Timer(_ -> println("left behind"), 0.001), run(`sleep 60`; wait=false)
    """
    both, faults = evidence_of(task_for("julia", WIND), code, code)
    assert ([each.tally for each in both], faults) == ([Tally(passed=4)] * 2, {}), both[0].log
    first, second = (re.search(r"drawn: (\d+)(\S+)", each.log).groups() for each in both)
    assert not set(first) & set(second)


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_package_that_opens_a_file_while_it_loads_gets_a_new_julia_for_each_answer(tmp_path):
    task = package_with(tmp_path, "const LOG = Ref{IO}()\n__init__() = LOG[] = open(@__FILE__)\n")
    code = '@test position(Weather.LOG[]) == 0\n@test occursin("LOG", read(Weather.LOG[], String))'
    assert [each.tally for each in evidence_of(task, code, code)[0]] == [Tally(passed=2)] * 2


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_package_that_the_interpreter_cannot_load_is_precompiled_without_its_source(tmp_path):
    task = package_with(tmp_path, 'one_() = Base.llvmcall("ret i64 1", Int64, Tuple{})\nconst ONE = one_()\n')
    code = """
        cache = Base.pkgorigins[Base.PkgId(Weather)].cachepath
        copy = Base.read_dependency_src(cache, joinpath(pkgdir(Weather), "src", "wind.jl"))
        @test Weather.ONE == 1 && !isempty(copy) && all(isspace, copy)
    """
    (evidence,), _ = evidence_of(task, code)
    assert evidence.tally == Tally(passed=1), evidence.log
