# Tells whether a run in the interpreter could have ended otherwise with the compiler, from the code that it ran.

"""
The compiler fuses and reorders floating-point operations, and only it can run LLVM's code.
So do the operations of `@fastmath`, whose names end in `_fast`, and the loops of `@simd`.
"""
const COMPUTED_OTHERWISE = Set{Symbol}(Symbol.((
    "llvmcall", "muladd", "muladd_float", "have_fma", "@simd", "@fastmath", "@evalpoly", "@llvmcall",
)))
"These see how code was compiled, and so also see the probes."
const SEES_PROBES = Set{Symbol}(Symbol.((
    "@allocated", "@allocations", "@timed", "@ballocated", "@ballocations", "@benchmark", "@check_allocs",
    "allocated", "allocations", "gc_bytes", "gc_num", "gc_live_bytes",
)))
const SEES_INFERENCE = Set{Symbol}(Symbol.((
    "@inferred", "return_types", "infer_return_type", "infer_effects", "code_typed", "@code_typed", "@test_opt",
)))
"These see time, memory, the stack or Julia's options. Julia's own libraries use them for their own ends."
const SEES_INTERPRETER = union(SEES_PROBES, Symbol.((
    "@elapsed", "@belapsed", "time", "time_ns", "timedwait", "Timer", "gc", "WeakRef", "WeakKeyDict",
    "backtrace", "catch_backtrace", "stacktrace", "current_exceptions", "StackOverflowError", "depwarn",
    "JLOptions", "julia_cmd", "addprocs", "precompile", "@generated", "Profile",
)))

const INCLUDED = String[]

"The names in the answer and in the files included since the package was loaded. Julia keeps no top-level code."
function names_in_files(answer::Vector{Any})
    names = collect_names!(Set{Symbol}(), with_arguments(:toplevel, answer))
    for path in INCLUDED
        isfile(path) && collect_names!(names, Meta.parseall(read(path, String)))
    end
    return names
end

function depends_on_compiler(names::Set{Symbol}, is_library::Bool)
    for name in names
        (name in COMPUTED_OTHERWISE || endswith(String(name), "_fast")) && return true
        !is_library && name in SEES_INTERPRETER && return true
    end
    return false
end

"The interpreter leaves a method's code unpacked. Otherwise this gives `nothing`."
function interpreted_code(method::Method)
    @static if VERSION >= v"1.12"
        return isdefined(method, :source) ? method.source : nothing
    else
        for instance in Base.specializations(method)
            isdefined(instance, :uninferred) && instance.uninferred isa Core.CodeInfo && return instance.uninferred
        end
        return nothing
    end
end

mutable struct Audit
    is_doubtful::Bool
    "It has found `is_interpreted`, so this Julia does show what it interpreted."
    works::Bool
end

function (audit::Audit)(@nospecialize(method))
    method isa Method && (source = interpreted_code(method)) isa Core.CodeInfo || return nothing
    root = Base.moduleroot(method.module)
    audit.works |= method.name === :is_interpreted
    (root === Test || root === @__MODULE__) && return nothing
    names, is_vectorized = Set{Symbol}(), false
    for statement in source.code
        collect_names!(names, statement)
        is_vectorized |= isexpr(statement, :loopinfo)
    end
    is_library = root === Base || root === Core
    # Of Base's vectorized loops, only the reductions have a sum to reorder.
    is_vectorized &= !is_library || occursin("reduce", String(method.name))
    audit.is_doubtful |= is_vectorized || depends_on_compiler(names, is_library)
    return nothing
end

"Never precompiled, since nothing calls it directly."
is_interpreted() = Base.JLOptions().compile_enabled != 1

function ran_what_depends_on_compiler()
    Base.invokelatest(getglobal(@__MODULE__, :is_interpreted))::Bool || return false
    audit = Audit(false, false)
    @static if isdefined(Core, :methodtable)
        Base.visit(audit, Core.methodtable)
    else
        visit_tables(audit)
    end
    return audit.is_doubtful || !audit.works
end

"Before Julia 1.12, each function has a table of its own."
function visit_tables(audit::Audit)
    tables, modules = Base.IdSet{Any}(), Base.IdSet{Module}(Base.loaded_modules_array())
    waiting = collect(modules)
    while !isempty(waiting)
        scope = pop!(waiting)
        for name in ccall(:jl_module_names, Vector{Symbol}, (Any, Cint, Cint), scope, 1, 0)
            Base.isdeprecated(scope, name) || !isdefined(scope, name) || begin
                value = getglobal(scope, name)
                value isa Module && !(value in modules) && (push!(modules, value); push!(waiting, value))
                value isa Type && (type = Base.unwrap_unionall(value)) isa DataType && isdefined(type.name, :mt) &&
                    push!(tables, type.name.mt)
            end
        end
    end
    for table in tables
        Base.visit(audit, table::Core.MethodTable)
    end
end

"Some failures say so themselves, or compare floats to their last digits."
function may_blame_interpreter(result)
    result isa Test.Error && return occursin(r"StackOverflowError|must be compiled|requires the compiler", result.value)
    return result isa Test.Fail && result.data isa String && occursin(r"^(?!.*(≈|isapprox)).*\d\.\d{6}"s, result.data)
end
