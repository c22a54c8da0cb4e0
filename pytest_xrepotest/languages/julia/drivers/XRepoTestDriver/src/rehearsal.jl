# Tests of our own, which make Julia compile and look up what nearly every answer needs.

const PASSING = """
    @testset "sums" begin
        @test sum([1, 2]) == 3
        @test [1, 2] == [1, 2] && !isempty("a")
        @test 0.5 ≈ 0.5 atol = 0.1
        @test [0.5] ≈ [0.5]
        @test !isempty([1])
        @test string(1, :a, 'b', 0.5) isa String
        @test nothing === nothing
        @test occursin("a", sprint(show, "a"))
        @test_throws ArgumentError throw(ArgumentError("a"))
        @test_throws "a" error("a")
        @testset "each \$x" for x in (1, 2)
            @test 0 < x < 3
        end
    end
    """
const FAILING = """
    for value in Any[1, 0.5, "a", 'a', :a, true, missing, [1], [0.5], ["a"], Any[1], [1 2; 3 4], [0.5 1; 1 1], (1, 2), 1:2]
        @test value === nothing
    end
    @test 0.5 ≈ 1.5
    @test isequal(1, 2)
    @test false
    @test_throws ArgumentError 1
    @test_throws ArgumentError error("a")
    @test [1][2] == 1
    @test length(nothing, 1) == 1
    @test no_such_name == 1
    @test nothing
    """

function rehearse(code::String)
    TALLY.on_failure = (result, _) -> (may_blame_interpreter(result); shown_failure(result))
    @testset Recorder "rehearsal" begin
        Core.eval(@__MODULE__, parse_file(code, "rehearsal.jl"))
    end
    TALLY.passed = TALLY.failed = TALLY.skipped = TALLY.checks = 0
    TALLY.on_failure = nothing
    return nothing
end
