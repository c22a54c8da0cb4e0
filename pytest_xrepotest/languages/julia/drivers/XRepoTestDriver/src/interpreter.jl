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

function depends_on_compiler(names::Set{Symbol})
    for name in names
        (is_computed_otherwise(name) || name in SEES_INTERPRETER) && return true
    end
    return false
end

is_computed_otherwise(name::Symbol) = name in COMPUTED_OTHERWISE || endswith(String(name), "_fast")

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

"Whether a type is made of integers alone, as that of a matrix of them is."
function is_integral(@nospecialize(type))
    type isa Type || return !(type isa Union{TypeVar,Core.TypeofVararg})
    type isa DataType && isconcretetype(type) || return false
    type <: Integer && return true
    type <: Union{Array,Tuple} || type <: AbstractArray && is_integral(eltype(type)) || return false
    return all(is_integral, type.parameters)
end

"No order and no fusing changes what LinearAlgebra computes from integers."
function saw_only_integers(method::Method)
    nameof(Base.moduleroot(method.module)) === :LinearAlgebra && !startswith(String(method.name), '#') || return false
    for instance in Base.specializations(method)
        signature = instance.specTypes
        signature isa DataType && all(is_integral, signature.parameters[2:end]) || return false
    end
    return true
end

function depends_on_compiler(method::Method, source::Core.CodeInfo, names::Set{Symbol})
    root = Base.moduleroot(method.module)
    (root === Test || root === @__MODULE__) && return false
    is_library, is_vectorized = root === Base || root === Core, false
    empty!(names)
    for statement in source.code
        collect_names!(names, statement)
        is_vectorized |= statement isa Expr && statement.head === :loopinfo
    end
    # `@test` uses it for its own ends.
    :Threw in names && delete!(names, :current_exceptions)
    !is_library && !isdisjoint(names, SEES_INTERPRETER) && return true
    # Of Base's vectorized loops, only the reductions have a sum to reorder.
    is_vectorized &= !is_library || occursin("reduce", String(method.name))
    return (is_vectorized || any(is_computed_otherwise, names)) && !saw_only_integers(method)
end

"Never precompiled, since nothing calls it directly."
is_interpreted() = Base.JLOptions().compile_enabled != 1

function ran_what_depends_on_compiler()
    Base.invokelatest(getglobal(@__MODULE__, :is_interpreted))::Bool || return false
    # Unless it finds `is_interpreted`, this Julia does not show what it interpreted.
    names, works = Set{Symbol}(), false
    for method in all_methods()
        (source = interpreted_code(method)) isa Core.CodeInfo || continue
        depends_on_compiler(method, source, names) && return true
        works |= method.name === :is_interpreted
    end
    return !works
end

"Some failures say so themselves, or compare floats to their last digits."
function may_blame_interpreter(result)
    result isa Test.Error && return occursin(r"StackOverflowError|must be compiled|requires the compiler", result.value)
    return result isa Test.Fail && result.data isa String && occursin(r"^(?!.*(≈|isapprox)).*\d\.\d{6}"s, result.data)
end

# A mutant that fails in one of these ways would fail with the compiler too, however that orders its sums.
is_beyond_rounding(@nospecialize(problem)) = problem isa Union{MethodError,BoundsError,UndefVarError,DimensionMismatch}

function is_beyond_rounding(result::Test.Fail)
    result.test_type === :test && result.data isa String || return false
    shows_both_sides, is_near_zero = occursin(r" (===?|≈) |^isapprox\(", result.data), occursin(r"\d[ef]-\d", result.data)
    return shows_both_sides && !is_near_zero && !may_blame_interpreter(result)
end
