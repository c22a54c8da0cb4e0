"Runs one answer against one focal method. It is a package so that it can be precompiled."
module XRepoTestDriver

using Test

Base.Experimental.@optlevel 0
Base.Experimental.@max_methods 1

include("system.jl")
include("syntax.jl")
include("focal.jl")
include("probes.jl")
include("recorder.jl")
include("answer.jl")
include("set_up.jl")
include("interpreter.jl")
include("control.jl")
include("judge.jl")
include("mutants.jl")

"The arguments are described in `command.py`."
function main()
    action, package, file, first_byte, last_byte, test_file, origin, stage, out, limits... = copy(ARGS)
    empty!(ARGS)
    test_folder = pwd()
    focal = load_focal(package, file, parse(Int, first_byte), parse(Int, last_byte))
    seconds = Float64[parse(Float64, limit) for limit in limits]
    job = Job(focal, test_folder, test_file, origin == "own", stage, out, seconds)
    Base.invokelatest(action == "viable" ? list_viable : action in MUTATING ? run_mutants : judge, job, action)
    leave(0)
end

# Under `--compile=min` all else is interpreted, except that each function with a `ccall` would start the compiler.
for signature in (
    (limit_cpu, Float64), (limit_wall, Float64), (leave, Int), (shared_bytes, String, Int), (fork_process, Int),
    (wait_for, Cint), (shell, String), (mark, UInt), (step,), (fill_hole, Any, Any), (has_hole, Any),
    (add_probes, Any, UInt, Int, Vector{UInt8}), (add_steps, Any), (mentions, Any, Symbol), (newlines, String),
    (modules_used_by, Module), (collect_names!, Set{Symbol}, Any), (ran_what_depends_on_compiler,),
)
    precompile(signature[1], Base.tail(signature))
end
for table in (Core.TypeMapLevel, Core.TypeMapEntry)
    precompile(Base.visit, (Audit, table))
end

end
