# run_own_tests.jl FOLDER: runs the folder's runtests.jl, and sends a line as each test set ends.
module XRepoTestOwnTests

import Test

"The connection to the harness, and the secret that seals its lines."
function connect()
    unix, stream, close_on_exec = 1, 1, 0x80000
    socket = ccall(:socket, Cint, (Cint, Cint, Cint), unix, stream | close_on_exec, 0)
    address = UInt8[unix; 0; codeunits(pop!(ENV, "XREPOTEST_CHANNEL"))]
    systemerror("connect", ccall(:connect, Cint, (Cint, Ptr{UInt8}, Cuint), socket, address, length(address)) != 0)
    return fdio(socket), split(readline(fdio(socket)))[2]
end

# A trace has a report of its own.
const REPORT, SECRET = isdefined(Main, :XRepoTestTrace) ? (devnull, "") : connect()
const FOLDER = popfirst!(ARGS)
const FAILED = Ref(false)

"Each `@testset` takes the type of the one around it. A set's status comes from its own tests, not from inner sets'."
mutable struct Recorder <: Test.AbstractTestSet
    path::Vector{String}
    status::String
    rng::Any
end

function Recorder(description; options...)
    outer = Test.get_testset()
    return Recorder([outer isa Recorder ? outer.path : String[]; string(description)], "", get(options, :rng, nothing))
end

worse(first, second) = argmax(status -> findfirst(==(status), ["", "skipped", "passed", "failed"]), (first, second))

if isdefined(Test, :get_rng)
    Test.get_rng(set::Recorder) = set.rng
end

function note(set::Recorder, status)
    set.status = worse(set.status, status)
    isdefined(Main, :XRepoTestTrace) && Main.XRepoTestTrace.note(status)
end

function Test.record(set::Recorder, @nospecialize(result))
    if result isa Test.AbstractTestSet
        # The tests named a type of test set themselves.
        result isa Test.DefaultTestSet && result.n_passed > 0 && note(set, "passed")
        for inner in (hasproperty(result, :results) ? result.results : ())
            inner isa Union{Test.Result,Test.AbstractTestSet} && Test.record(set, inner)
        end
    elseif result isa Union{Test.Pass,Test.Broken}
        note(set, result isa Test.Pass ? "passed" : "skipped")
    else
        FAILED[] = true
        note(set, "failed")
        println(join(set.path, "::"), ": ", result)
    end
    return result
end

# Test has a method of its own for this kind of result in any type of set.
Test.record(set::Recorder, result::Test.LogTestFailure) = invoke(Test.record, Tuple{Recorder,Any}, set, result)

quoted(char) = char in ('"', '\\') || char < ' ' ? "\\u" * string(UInt32(char); base=16, pad=4) : string(char)
json(text::AbstractString) = '"' * join(quoted(char) for char in text) * '"'

function Test.finish(set::Recorder)
    if !isempty(set.status)
        name = length(set.path) > 1 ? join(set.path[2:end], "::") : set.path[1]
        println(REPORT, SECRET, " [", json(name), ", ", json(set.status), "]")
        flush(REPORT)
    end
    return set
end

cd(FOLDER)
Test.@testset Recorder "runtests.jl" begin
    Base.include(Main, joinpath(FOLDER, "runtests.jl"))
end
exit(FAILED[] ? 1 : 0)

end
