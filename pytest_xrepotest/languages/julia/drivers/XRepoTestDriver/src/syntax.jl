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

"Add every name in an expression to a set, those of macros and fields too."
function collect_names!(names::Set{Symbol}, @nospecialize(code))
    if code isa Symbol
        push!(names, code)
    elseif code isa GlobalRef
        push!(names, code.name)
    elseif code isa QuoteNode
        collect_names!(names, code.value)
    elseif code isa Expr
        for argument in code.args
            collect_names!(names, argument)
        end
    end
    return names
end

"A file's statements and line numbers. `using A, B` is two of them."
function statements_of(parsed::Expr)
    statements = Any[]
    for code in parsed.args
        if code isa Expr && code.head === :toplevel
            append!(statements, statements_of(code))
        elseif code isa Expr && (code.head === :using || code.head === :import)
            for path in code.args
                push!(statements, Expr(code.head, path))
            end
        else
            push!(statements, code)
        end
    end
    return statements
end

"The name of the function, macro, type, module or constant that a statement defines, or `nothing`."
function defined_name(@nospecialize(code))
    code isa Expr || return nothing
    head = code.head
    macro_name(code) === Symbol("@enum") && return leading_name(code.args[3])
    head === :macrocall && return defined_name(code.args[end])
    head === :macro && return Symbol('@', leading_name(code.args[1]))
    (head === :struct || head === :module) && return leading_name(code.args[end-1])
    return head in (:function, :abstract, :primitive, :const, :(=)) ? leading_name(code.args[1]) : nothing
end

function leading_name(@nospecialize(code))
    while code isa Expr && code.head in (:where, :(::), :call, :curly, :<:, :(=))
        code = code.args[1]
    end
    return code isa Symbol ? code : nothing
end

"For `using A.B: c`, `[:A, :B]`. A relative path starts with `:.`. Empty for anything but an import."
function imported_path(@nospecialize(code))
    code isa Expr && (code.head === :using || code.head === :import) || return Any[]
    while code.head !== :.
        code = code.args[1]::Expr
    end
    return code.args
end
