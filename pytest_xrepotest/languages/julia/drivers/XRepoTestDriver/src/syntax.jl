# Reading expressions.

using Base.Meta: isexpr

"Code that Julia cannot parse or lower."
struct BadSyntax <: Exception
    cause::Any
end

"A file's top-level expression. Julia's parser returns its errors instead of throwing them."
function parse_file(text::String, filename::String)
    parsed = Meta.parseall(text; filename)::Expr
    for item in parsed.args
        isexpr(item, (:error, :incomplete)) && throw(BadSyntax(item.args[1]))
    end
    return parsed
end

function lower(scope::Module, @nospecialize(code))
    lowered = Meta.lower(scope, code)
    isexpr(lowered, :error) && throw(BadSyntax("syntax: $(lowered.args[1])"))
    return lowered
end

function with_arguments(head::Symbol, arguments::Vector{Any})
    code = Expr(head)
    code.args = arguments
    return code
end

"The name without its module, as in `Symbol(\"@inbounds\")`, or `nothing` for any other expression."
function macro_name(@nospecialize(code))
    code isa Expr && code.head === :macrocall || return nothing
    name = code.args[1]
    name isa Expr && name.head === :. && (name = name.args[end])
    return name isa QuoteNode ? name.value : name isa GlobalRef ? name.name : name
end

"Whether a symbol occurs anywhere, as a name or as the head of an expression."
function mentions(@nospecialize(code), symbol::Symbol)
    code isa Expr || return code === symbol
    code.head === symbol && return true
    for argument in code.args
        mentions(argument, symbol) && return true
    end
    return false
end
