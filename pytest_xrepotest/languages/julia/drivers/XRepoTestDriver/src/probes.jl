# Julia's own coverage leaves out methods that were interpreted, folded or never compiled, and is lost in a crash.
# These probes sit where its counters do: at the line numbers that the parser puts before statements.

const EXECUTABLE, RAN = 0x01, 0x02

"These leave the statements in their arguments as they are. Any other macro may read them as something else."
const PLAIN_MACROS = Symbol.((
    "@async", "@boundscheck", "@fastmath", "@inbounds", "@inline", "@lock", "@noinline", "@preserve", "@simd",
    "@spawn", "@sync", "@threads", "@views",
))

"The index of an expression's first argument that can hold statements."
function first_statement_holder(code::Expr)
    head = code.head
    if head === :quote || head === :$ || head === :macrocall && !(macro_name(code) in PLAIN_MACROS)
        return length(code.args) + 1
    end
    return head === :function || head === :-> ? 2 : 1
end

function mark(address::UInt)
    unsafe_store!(Ptr{UInt8}(address), RAN)
    return nothing
end

probe(address::UInt) = Expr(:call, GlobalRef(@__MODULE__, :mark), address)

"Line N has the byte N - `offset` of `marks`, counted from 1 like `marks` itself, which lies at `address`."
function add_probes(@nospecialize(code), address::UInt, offset::Int, marks::Vector{UInt8})
    code isa Expr || return nothing
    for index in first_statement_holder(code):length(code.args)
        add_probes(code.args[index], address, offset, marks)
    end
    code.head === :block || return nothing
    for index in length(code.args):-1:2
        line, statement = code.args[index-1], code.args[index]
        line isa LineNumberNode && !(statement isa LineNumberNode) || continue
        # A jump lands after the probe of its label.
        macro_name(statement) === Symbol("@label") && continue
        marks[line.line-offset] = EXECUTABLE
        insert!(code.args, index, probe(address + (line.line - offset - 1) % UInt))
    end
    return nothing
end

"Add probes to a method. The file's first byte is for entering it, and one follows for each of its lines."
function measure!(method::Expr, focal::Focal, path::String)
    size = newlines(focal.text) + 2
    address = shared_bytes(path, size)
    marks = unsafe_wrap(Array, Ptr{UInt8}(address), size)
    body = method.args[2]::Expr
    add_probes(body, address, focal.line - 2, marks)
    if !(EXECUTABLE in marks)
        marks[2] = EXECUTABLE
        pushfirst!(body.args, probe(address + 1))
    end
    pushfirst!(body.args, probe(address))
    return marks
end
