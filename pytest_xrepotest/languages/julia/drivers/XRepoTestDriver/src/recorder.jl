# Test's interface for reporters: each `@testset` takes the type of the one around it.

mutable struct Tally
    passed::Int
    failed::Int
    skipped::Int
    "The passes other than `@test true`."
    checks::Int
    "Some failure may be the interpreter's doing."
    is_doubtful::Bool
    "Called with each result that is a failure, and the name of its test set. `nothing` during the set-up."
    on_failure::Any
end

const TALLY = Tally(0, 0, 0, 0, false, nothing)

mutable struct Recorder <: Test.AbstractTestSet
    description::String
    results::Vector{Any}
    rng::Any
end

function Recorder(description; options...)
    # Options that Test refuses stay refused.
    isempty(options) || Test.DefaultTestSet(description; options...)
    return Recorder(string(description), Any[], get(options, :rng, nothing))
end

Test.finish(set::Recorder) = set

if isdefined(Test, :get_rng)
    Test.get_rng(set::Recorder) = set.rng
end

function Test.record(set::Recorder, @nospecialize(result))
    if result isa Test.Pass
        TALLY.passed += 1
        TALLY.checks += result.orig_expr !== true
    elseif result isa Test.Broken
        TALLY.skipped += 1
    elseif result isa Test.AbstractTestSet
        # The answer named a type of test set itself.
        if result isa Test.DefaultTestSet
            TALLY.passed += result.n_passed
            TALLY.checks += result.n_passed
        end
        for inner in (hasproperty(result, :results) ? result.results : ())
            inner isa Union{Test.Result,Test.AbstractTestSet} && Test.record(set, inner)
        end
    else
        TALLY.failed += 1
        push!(set.results, result)
        TALLY.on_failure === nothing || TALLY.on_failure(result, set.description)
    end
    return result
end

# Test has a method of its own for this kind of result in any type of set.
Test.record(set::Recorder, result::Test.LogTestFailure) = invoke(Test.record, Tuple{Recorder,Any}, set, result)
