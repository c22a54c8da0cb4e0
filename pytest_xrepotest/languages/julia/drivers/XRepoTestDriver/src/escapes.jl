# Notes the exceptions that leave the focal method, since a test can catch a crash and then fail an assertion.
#
# The notes are the items of a JSON list, in raw memory. Each has the number of results so far, and a type's name.

const NOTES_BYTES = 1 << 16
"Past this size, only the types that are new are noted."
const MOST_BYTES_OF_REPEATS = 1 << 13

function note_escape(address::UInt, @nospecialize(problem))
    # An exception leaves each level of a recursion, with no step in between.
    steps, text = Ptr{Int}(address), Ptr{UInt8}(address + sizeof(Int))
    unsafe_load(steps) == STEPS_LEFT[] && STEPS_LEFT[] != UNCOUNTED && return nothing
    unsafe_store!(steps, STEPS_LEFT[])
    notes, kind = unsafe_string(text), string(' ', bytes2hex(codeunits(String(nameof(typeof(problem))))), '"')
    sizeof(notes) > MOST_BYTES_OF_REPEATS && occursin(kind, notes) && return nothing
    note = string(isempty(notes) ? "" : ",", '"', TALLY.passed + TALLY.failed + TALLY.skipped, kind)
    sizeof(Int) + sizeof(notes) + sizeof(note) < NOTES_BYTES || return nothing
    GC.@preserve note unsafe_copyto!(text + sizeof(notes), pointer(note), sizeof(note))
    return nothing
end

escapes(address::UInt) = string('[', unsafe_string(Ptr{UInt8}(address + sizeof(Int))), ']')

function watch!(method::Expr, address::UInt)
    # In the world age of now, no method that the test defines applies.
    note = Expr(:call, Base.invoke_in_world, Base.get_world_counter(), note_escape, address, Expr(:the_exception))
    body = method.args[2]::Expr
    lines = Any[code for code in body.args if code isa LineNumberNode]
    # Unlike `try`, this opens no scope.
    watched = Expr(:trycatch, body, Expr(:block, note, Expr(:call, rethrow)))
    method.args[2] = with_arguments(:block, push!(first(lines, 1), watched))
    return nothing
end
