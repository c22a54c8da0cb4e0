"""The parts of a Julia test file that can run alone."""

import pytest

from pytest_xrepotest.languages.julia import cases
from pytest_xrepotest.languages.julia.units import units_of


def lines_of_parts(code):
    units = units_of(cases.TestFiles({"test/runtests.jl": code.encode()}), "test/runtests.jl")
    return [[node.start_point.row + 1 for node in nodes] for nodes in units.values()]


def sets(*bodies):
    return "".join(f'@testset "a" begin {each} end\n' for each in bodies)


@pytest.mark.parametrize(
    ("code", "parts"),
    [
        (f"module M\n{sets('@test a()', '@test b()')}end\n", [[2], [3]]),
        # A call that touches no variable stays in every part.
        (f"seed!(1)\n{sets('@test a()', '@test b()')}", [[2], [3]]),
        (f"x = []\n{sets('@test push!(x, 1) == [1]', '@test b()', '@test x == [1]')}", [[3], [1, 2, 4]]),
        (f"x, y = 1, 2\n{sets('y = 3; @test y == 3', '@test y == 2; y2 = y')}", [[2], [1, 3]]),
        (f"x = 1\nread_x() = x\n{sets('@test read_x() == 1', '@test b()')}", [[4], [1, 3]]),
        (sets("global x = 1; @test a()", "@test x == 1", "@test b()"), [[3], [1, 2]]),
        ("let a = 1; @test a == 1 end\nopen(f) do io; @test eof(io) end\n@test b()\n", [[1], [2], [3]]),
        ("x = []\nlet a = x; @test a == [] end\nopen(f) do io; @test eof(io) end\n", [[3], [1, 2]]),
        # Bare tests may share the library's own state.
        (f"@test register!()\n{sets('@test b()')}@test registered()\n", [[2], [1, 3]]),
        (f"x = 1\nconst Y = x\n{sets('@test Y == 1', '@test b()')}", [[1]]),
        (f'@testset "all" begin\nx = []\n{sets("@test a(x)", "@test b(x)")}end\n{sets("@test c()")}', [[1], [6]]),
    ],
)
def test_tests_that_share_a_variable_stay_together(code, parts):
    assert lines_of_parts(code) == parts
