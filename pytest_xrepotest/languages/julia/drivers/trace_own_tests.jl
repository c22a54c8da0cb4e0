# Loaded before run_own_tests.jl, with two more arguments: TRACE PACKAGE. The test files call `enter` and `leave` around
# each unit. As one ends, this writes its number, its status and the lines whose counts of coverage rose meanwhile.
module XRepoTestTrace

# Before the package, as for an answer. Where both define a method of Base, the later one holds.
import Test

const PACKAGE = pop!(ARGS)
const TRACE = open(pop!(ARGS), "w")
const COVERAGE = tempname() * ".info"
const COUNTS = Dict{Tuple{String,Int},Int}()

mutable struct Unit
    number::Int
    status::String
    lines::Dict{String,Set{Int}}
end

"A unit that includes a file has that file's units above it. The first stands for what runs outside any."
const RUNNING = [Unit(-1, "", Dict())]

function credit(unit::Unit)
    ccall(:jl_write_coverage_data, Cvoid, (Cstring,), COVERAGE)
    file = ""
    for line in eachline(COVERAGE)
        if startswith(line, "SF:")
            file = line[4:end]
        elseif startswith(line, "DA:") && !endswith(line, ",0")
            number, count = parse.(Int, split(line[4:end], ','))
            count > get(COUNTS, (file, number), 0) && push!(get!(Set{Int}, unit.lines, normpath(file)), number)
            COUNTS[file, number] = count
        end
    end
    rm(COVERAGE)
end

note(status) = RUNNING[end].status = Main.XRepoTestOwnTests.worse(RUNNING[end].status, status)

function enter(number::Int)
    credit(RUNNING[end])
    push!(RUNNING, Unit(number, "", Dict()))
    return nothing
end

"Also ends the units above it, which an exception has left."
function leave(number::Int)
    credit(RUNNING[end])
    json = Main.XRepoTestOwnTests.json
    while length(RUNNING) > 1
        unit = pop!(RUNNING)
        lines = join(("$(json(file)): [$(join(numbers, ", "))]" for (file, numbers) in unit.lines), ", ")
        println(TRACE, "[$(unit.number), $(json(unit.status)), {$lines}]")
        unit.number == number && break
    end
    flush(TRACE)
end

# What the package calls while it loads belongs to no test.
isempty(PACKAGE) || Base.require(Main, Symbol(PACKAGE))
atexit(() -> leave(-1))

end
