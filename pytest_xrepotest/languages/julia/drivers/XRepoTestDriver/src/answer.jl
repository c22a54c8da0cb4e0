# An answer runs as a file does: statement by statement, at the top level.

"What the prompt promises. One of the repository's own tests loads the package in its own way."
function promised_imports(job::Job)
    package = job.is_own_test ? nothing : job.focal.package
    return package === nothing ? Any[:(using Test)] : Any[:(using Test), Expr(:using, Expr(:., nameof(package)))]
end

read_answer(job::Job) = statements_of(parse_file(job.texts[1], job.test_file))

"Run the statements and then `afterwards`. Return `nothing`, or the cause if Julia cannot lower one of them."
function run_answer(job::Job, scope::Module, statements::Vector{Any}, @nospecialize(afterwards))
    task_local_storage(:SOURCE_PATH, job.test_file)
    bad_syntax = nothing
    @testset Recorder "answer" begin
        try
            Core.eval(scope, with_arguments(:toplevel, append!(promised_imports(job), statements)))
        catch problem
            problem isa ErrorException && startswith(problem.msg, "syntax: ") || rethrow()
            bad_syntax = BadSyntax(problem.msg)
        end
        afterwards()
    end
    return bad_syntax
end
