# XRepoTest runs an answer inside a `@testset`, where its variables are local. Answers rely on that, as when a loop
# adds to a total. Others declare what only the top level can hold. So only the declarations run at the top level.

const DECLARATIONS = (:using, :import, :export, :module, :macro, :const, :struct, :abstract, :primitive)

struct Answer
    "Of installed packages. They come first, wherever they stand, so that their macros can be used."
    imports::Vector{Any}
    "Everything up to the last declaration, for the top level."
    prelude::Vector{Any}
    "The rest, in a local scope."
    body::Expr
end

function is_package_import(@nospecialize(code))
    isexpr(code, (:using, :import)) || return false
    path = code.args[1]
    while isexpr(path, (:(:), :as))
        path = path.args[1]
    end
    return path.args[1] isa Symbol && Base.identify_package(String(path.args[1])) !== nothing
end

function declares(@nospecialize(code))
    code isa Expr || return false
    name = macro_name(code)
    if code.head in DECLARATIONS || name === Symbol("@enum") || name === Symbol("@doc")
        return true
    elseif code.head === :call
        return code.args[1] === :include
    end
    holds_statements = code.head in (:toplevel, :block, :if, :elseif, :try, :&&, :||, :macrocall)
    return holds_statements && name !== Symbol("@testset") && any(declares, code.args)
end

"The name of the function or type that a statement defines, or `nothing`."
function defined_name(@nospecialize(code))
    isexpr(code, :macrocall) && return defined_name(code.args[end])
    is_short_method = isexpr(code, :(=)) && isexpr(code.args[2], :block)
    is_short_method || isexpr(code, (:function, :struct, :abstract)) || return nothing
    name = code.args[code.head === :struct ? 2 : 1]
    while isexpr(name, (:where, :(::), :call, :curly, :<:))
        name = name.args[1]
    end
    return name isa Symbol ? name : nothing
end

"A method of a function or type that the top level knows would hide it if it were local."
function extends_a_global(@nospecialize(code), earlier::Vector{Any}, imports::Vector{Any})
    name = defined_name(code)
    name === nothing && return false
    return any(each -> defined_name(each) === name || isexpr(each, :import) && mentions(each, name), [imports; earlier])
end

function read_answer(job::Job)
    parsed = parse_file(read(job.stage * "/answer.jl", String), job.test_file)
    imports = Any[:(using Test)]
    job.focal.package === nothing || push!(imports, Expr(:using, Expr(:., nameof(job.focal.package))))
    statements = Any[]
    split_at = 0
    for item in parsed.args, code in (isexpr(item, :toplevel) ? item.args : Any[item])
        push!(is_package_import(code) ? imports : statements, code)
        if !isempty(statements) && code === statements[end] && code isa Expr
            if declares(code) || extends_a_global(code, statements[1:split_at], imports)
                split_at = length(statements)
            end
        end
    end
    # Code that says `global` was written for the top level.
    mentions(parsed, :global) && (split_at = length(statements))
    return Answer(imports, statements[1:split_at], local_scope(statements[split_at+1:end]))
end

function local_scope(statements::Vector{Any})
    block = Expr(:block)
    for statement in statements
        # As in a `@testset`, a statement sees the methods that the one before it defined.
        VERSION >= v"1.12" && statement isa Expr && push!(block.args, Expr(Symbol("latestworld-if-toplevel")))
        push!(block.args, statement)
    end
    return Expr(:let, Expr(:block), block)
end

"As in the REPL, a loop at the top level assigns to a global of that name."
function soft_scope(@nospecialize(code))
    return isexpr(code, (:for, :while, :try)) ? Expr(:block, Expr(:softscope, true), code) : code
end

function run_prelude(answer::Answer)
    try
        Core.eval(Main, with_arguments(:toplevel, Any[answer.imports; map(soft_scope, answer.prelude)]))
    catch problem
        problem isa ErrorException && startswith(problem.msg, "syntax: ") ? throw(BadSyntax(problem.msg)) : rethrow()
    end
end

"Run the answer, unless its syntax is bad: then return the cause. `lowered` is its body, if that is ready."
function run_answer(answer::Answer, test_file::String, lowered=nothing)
    task_local_storage(:SOURCE_PATH, test_file)
    bad_syntax = nothing
    @testset Recorder "answer" begin
        try
            run_prelude(answer)
            Core.eval(Main, lowered === nothing ? Base.invokelatest(lower, Main, answer.body) : lowered)
        catch problem
            problem isa BadSyntax || rethrow()
            bad_syntax = problem
        end
    end
    return bad_syntax
end
