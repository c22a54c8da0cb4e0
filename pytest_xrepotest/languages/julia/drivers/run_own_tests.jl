# run_own_tests.jl FOLDER [FILE]...: runs the folder's files, or else its runtests.jl, and sends a line as each test set ends.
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
const FILES = isempty(ARGS) ? ["runtests.jl"] : splice!(ARGS, eachindex(ARGS))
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
        note_cause(set, result)
        println(join(set.path, "::"), ": ", result)
    end
    return result
end

# Test has a method of its own for this kind of result in any type of set.
Test.record(set::Recorder, result::Test.LogTestFailure) = invoke(Test.record, Tuple{Recorder,Any}, set, result)

quoted(char) = char in ('"', '\\') || char < ' ' ? "\\u" * string(UInt32(char); base=16, pad=4) : string(char)
json(text::AbstractString) = '"' * join(quoted(char) for char in text) * '"'

name_of(set::Recorder) = json(length(set.path) > 1 ? join(set.path[2:end], "::") : set.path[1])

function report(line::AbstractString)
    println(REPORT, SECRET, " ", line)
    flush(REPORT)
end

function note_cause(set::Recorder, @nospecialize(result))
    result isa Test.Error || return
    if length(set.path) == 1 && result.test_type === :nontest_error
        report("{\"unbuilt\": true, \"error\": $(name_of(set))}")
    elseif occursin("UndefVarError", string(result.value))
        report("{\"unloaded\": $(name_of(set))}")
    end
end

function Test.finish(set::Recorder)
    isempty(set.status) || report("[$(name_of(set)), $(json(set.status))]")
    return set
end

cd(FOLDER)
for file in FILES
    Test.@testset Recorder "$file" begin
        Base.include(Main, joinpath(FOLDER, file))
    end
end
exit(FAILED[] ? 1 : 0)

end
