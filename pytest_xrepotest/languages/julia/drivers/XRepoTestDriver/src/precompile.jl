# Under `--compile=min`, what is not compiled here is interpreted, and each function with a `ccall` starts the compiler.

for signature in (
    (main,), (Job, Package, String, String), (judge, Job, Connection, Package), (list_viable, Job, Connection),
    (run_mutants, Job, Connection), (mark, UInt), (step,), (note_escape, UInt, Any), (stop_at_failure, Any, String),
    (run_with_canary, Job, Connection, Module, Vector{Any}), (report, Vector{Any}, UInt, Int), (conclude, Int),
    (stop_at_error, Any), (is_beyond_rounding, Test.Fail),
    (run_answer, Job, Module, Vector{Any}, Any), (canary_is_reported, Job), (reporting_methods,),
    (finish, Connection, String), (finish, Connection, BadSyntax), (lend_names, Module, Job, Vector{Any}),
    (attempt, Module, Any), (load_uncredited, Module, Expr), (is_loaded, Focal), (Test.record, Recorder, Any),
    (limit_cpu, Float64), (start_timer, Int, Float64), (is_file, String, String), (has_hole, Any),
    (retire, Vector{Predecessor}), (fill_hole, Any, Any), (parse_next_as, String, Vector{Any}),
    (cpu_milliseconds, Bool), (note_failure, Any, String), (send, Connection, String), (send_mark, Ptr{UInt}),
    (Test.finish, Recorder), (Recorder, String), (Test.record, Recorder, Test.Pass), (Test.record, Recorder, Test.Fail),
)
    precompile(signature[1], Base.tail(signature))
end
precompile(Tuple{Includer,Module,String})

# From 1.12 on, Julia can be told to keep all that it compiles here, and not only what this package calls directly.
@static VERSION >= v"1.12" && ccall(:jl_tag_newly_inferred_enable, Cvoid, ())
rehearse(PASSING)
rehearse(FAILING)
@static VERSION >= v"1.12" && ccall(:jl_tag_newly_inferred_disable, Cvoid, ())
