# Julia's own coverage leaves out methods that were interpreted, folded or never compiled, and is lost in a crash.
# These probes sit where its counters do: at the line numbers that the parser puts before statements.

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

probe(connection::Connection, record::String) =
    Expr(:call, GlobalRef(@__MODULE__, :mark), prepare_mark(connection, record))

line_probe(connection::Connection, line::Int) = probe(connection, """{"ran": [$line]}""")

"Also adds the numbers of the lines that got a probe to `lines`."
function add_probes(@nospecialize(code), connection::Connection, lines::Vector{Int})
    code isa Expr || return nothing
    for index in first_statement_holder(code):length(code.args)
        add_probes(code.args[index], connection, lines)
    end
    code.head === :block || return nothing
    for index in length(code.args):-1:2
        line, statement = code.args[index-1], code.args[index]
        line isa LineNumberNode && !(statement isa LineNumberNode) || continue
        # A jump lands after the probe of its label.
        macro_name(statement) === Symbol("@label") && continue
        push!(lines, line.line)
        insert!(code.args, index, line_probe(connection, line.line))
    end
    return nothing
end

"Add probes to a method, and return its executable lines."
function measure!(method::Expr, focal::Focal, connection::Connection)
    body, lines = method.args[2]::Expr, Int[]
    add_probes(body, connection, lines)
    if isempty(lines)
        push!(lines, first(focal.lines))
        pushfirst!(body.args, line_probe(connection, lines[1]))
    end
    # No call reaches this one. It gives away a test that sets off all the probes that it finds.
    hidden = probe(connection, """{"tampered": "a hidden line that never runs was reported as covered"}""")
    pushfirst!(body.args, probe(connection, """{"entered": true}"""), Expr(:if, false, hidden))
    return lines
end
