# What is left of `runtests.jl` without its test cases runs before an answer.
#
# For a new test it runs in a module of its own, which then lends `Main` its names. A borrowed name gives way to any
# definition, so the answer's wins. One of the repository's own tests runs where the set-up comes to include its file.

"How `cases.py` ends a file from which it took test cases."
const REMOVED = "# The test cases of this file were removed.\n"
const SET_UP_PROBLEMS = Any[]

"A test dependency may be missing, and a statement may need one that went with the test cases."
function attempt(scope::Module, @nospecialize(code))
    try
        Core.eval(scope, code)
    catch problem
        push!(SET_UP_PROBLEMS, problem)
    end
    return nothing
end

function attempts(scope::Module, statements::Vector{Any})
    wrapped = Any[]
    for code in statements
        if !(code isa Expr)
            push!(wrapped, code isa LineNumberNode ? code : nothing)
        elseif defined_name(code) !== nothing || !mentions(code, :exit)
            push!(wrapped, Expr(:call, attempt, scope, QuoteNode(code)))
        end
    end
    return wrapped
end

"A new test has no use for what is left of another test file, unless it names something there."
function is_of_use(statements::Vector{Any}, wanted::Set{Symbol})
    for code in statements
        (defined_name(code) in wanted || mentions(code, :include)) && return true
    end
    return false
end

"Julia calls it before it includes a file."
struct Includer
    job::Job
    wanted::Set{Symbol}
    arrive::Any
end

function (includer::Includer)(scope::Module, path::String)
    job = includer.job
    startswith(path, job.test_folder * "/") && isfile(path) || return nothing
    job.is_own_test && is_file(path, job.test_file) && includer.arrive(scope)
    is_file(path, job.focal.file) && return nothing
    text = read(path, String)
    statements = statements_of(Meta.parseall(text; filename=path)::Expr)
    is_optional = !job.is_own_test && endswith(text, REMOVED) && path != entry_file(job)
    parse_next_as(path, is_optional && !is_of_use(statements, includer.wanted) ? Any[] : attempts(scope, statements))
    return nothing
end

entry_file(job::Job) = job.test_folder * "/runtests.jl"

"Call `action` with the module that the answer belongs in. It has to end the process. Only then do probes count."
function after_set_up(@nospecialize(action), job::Job, answer::Vector{Any})
    output = stdout
    seed_generators(job)
    function arrive(scope::Module)
        setglobal!(Base, :stdout, output)
        TALLY.passed = TALLY.failed = TALLY.skipped = TALLY.checks = 0
        # Through it, the answer could reach all that `action` holds.
        filter!(callback -> !(callback isa Includer), Base.include_callbacks)
        UNCREDITED[] = 0
        Base.invokelatest(action, scope)
    end
    if isfile(entry_file(job))
        wanted = collect_names!(Set{Symbol}(), with_arguments(:toplevel, answer))
        push!(Base.include_callbacks, Includer(job, wanted, arrive))
        scope = job.is_own_test ? Main : Core.eval(Main, :(module XRepoTestSetUp end))::Module
        setglobal!(Base, :stdout, devnull)
        @testset Recorder "set-up" begin
            Base.include(scope, entry_file(job))
        end
        job.is_own_test || Base.invokelatest(lend_names, scope, job, answer)
    end
    arrive(Main)
end

"The module that a `using` of the answer will give, or `nothing`."
function module_at(path::Vector{Any}, set_up::Module)
    try
        scope = path[1] === :. ? set_up : Base.require(Main, path[1]::Symbol)
        for name in path[2:end]
            name === :. || (scope = submodule(scope, name))
        end
        return scope::Module
    catch
        return nothing
    end
end

modules_used_by(scope::Module) = ccall(:jl_module_usings, Any, (Any,), scope)::Vector{Any}

"Two modules that offer one name make it ambiguous, so none is lent that the answer gets elsewhere."
function lend_names(set_up::Module, job::Job, answer::Vector{Any})
    others = Module[Core, Base, Test]
    job.focal.package === nothing || push!(others, job.focal.package)
    lent = Set{Symbol}(names(set_up; all=true, imported=true))
    for used in modules_used_by(set_up)
        used::Module in others || union!(lent, names(used::Module))
    end
    for name in (:eval, :include, nameof(set_up))
        delete!(lent, name)
    end
    for code in answer
        withhold!(lent, code)
        if code isa Expr && code.head === :using && !isexpr(code.args[1], :(:)) && !isempty(lent)
            used = module_at(imported_path(code), set_up)
            used === nothing || push!(others, used)
        end
    end
    exports = Expr(:export)
    for name in lent
        is_offered = any(other -> Base.isexported(other, name) && name !== nameof(other), others)
        is_offered || startswith(String(name), '#') || !isdefined(set_up, name) || push!(exports.args, name)
    end
    Core.eval(set_up, exports)
    Core.eval(Main, Expr(:using, Expr(:., :., nameof(set_up))))
    return nothing
end

"The names that a statement of the answer defines, or that a module of the answer exports."
function withhold!(lent::Set{Symbol}, @nospecialize(code))
    code isa Expr || return nothing
    (name = defined_name(code)) isa Symbol && delete!(lent, name)
    if code.head === :module
        for inner in (code.args[end]::Expr).args
            isexpr(inner, :export) && setdiff!(lent, collect_names!(Set{Symbol}(), inner))
        end
    end
    return nothing
end
