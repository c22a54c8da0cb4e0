# Loads once, then forks for each mutant. The child defines its own version of the method and runs the answer.

"A child's exit status. Any other is a crash, so that `exit(0)` in the middle of a test is one too."
const SURVIVED, FAILED_ASSERTION, OUT_OF_STEPS, RAISED = 101, 102, 103, 104

"A mutant may take so many steps, plus so many for each step of the real method."
const SPARE_STEPS, STEPS_PER_CLEAN_STEP = 20_000, 50

const STEPS_LEFT = Ref(0)

function step()
    (STEPS_LEFT[] -= 1) < 0 && leave(OUT_OF_STEPS)
    return nothing
end

const STEP = Expr(:call, GlobalRef(@__MODULE__, :step))

"Count each call, each turn of a loop and each jump."
function add_steps(@nospecialize(code))
    code isa Expr || return code
    macro_name(code) === Symbol("@goto") && return Expr(:block, STEP, code)
    for index in first_statement_holder(code):length(code.args)
        code.args[index] = add_steps(code.args[index])
    end
    if code.head === :while || code.head === :for
        pushfirst!((code.args[2]::Expr).args, STEP)
    end
    return code
end

function counting_steps(method::Expr)
    pushfirst!(add_steps(method.args[2]).args, STEP)
    return method
end

"The text of each mutant's method."
read_mutants(job::Job) = String[String(text) for text in split(read(job.stage * "/mutants", String), '\0')]

function list_viable(job::Job)
    site = Site(job.focal)
    function lowers(text)
        try
            lower(isempty(site.homes) ? Main : site.homes[1], fill_hole(site.code, parse_method(job.focal, text)))
            return true
        catch problem
            # Outside the package, a macro that the file itself would import is unknown.
            return !(problem isa BadSyntax) && isempty(site.homes)
        end
    end
    write(job.out * "/viable", join(lowers(text) ? "viable\n" : "unviable\n" for text in read_mutants(job)))
end

stop_at_failure(result, _) = leave(result isa Test.Error ? RAISED : FAILED_ASSERTION)

"Test writes out an error's backtrace before it records the error, which takes longer than many whole runs."
function skip_backtraces()
    @eval function Test.Error(kind::Symbol, code, value, trace::AbstractVector, source::LineNumberNode)
        Test.get_testset() isa Recorder && leave(RAISED)
        return invoke(Test.Error, Tuple{Symbol,Any,Any,Any,LineNumberNode}, kind, code, value, trace, source)
    end
end

"Lowering takes much of a run. It can be done ahead unless the body needs a macro that the prelude brings."
function lower_ahead(answer::Answer)
    Core.eval(Main, with_arguments(:toplevel, answer.imports))
    any(code -> mentions(code, :macro), answer.prelude) && return nothing
    try
        return Base.invokelatest(lower, Main, answer.body)
    catch
        return nothing
    end
end

function fate_of(status::Int)
    status == SURVIVED && return "survived"
    status == FAILED_ASSERTION && return "assertion"
    return status in (OUT_OF_STEPS, 128 + SIGPROF, 128 + SIGALRM) ? "timeout" : "crash"
end

function run_mutants(job::Job)
    answer = read_answer(job)
    lowered = lower_ahead(answer)
    TALLY.on_failure = stop_at_failure
    skip_backtraces()
    Base.invokelatest(fork_each, job, Site(job.focal), answer, lowered)
end

function fork_each(job::Job, site::Site, answer::Answer, lowered)
    cpu_seconds, wall_seconds = job.limits
    tidy = get(ENV, "XREPOTEST_TIDY", "")
    steps_taken = Ptr{Int}(shared_bytes(job.out * "/steps", sizeof(Int)))
    memory = memory_descriptor()
    function run_child(text::String, steps::Int)
        child = fork_process(memory)
        if child == 0
            try
                limit_cpu(cpu_seconds)
                limit_wall(wall_seconds)
                STEPS_LEFT[] = steps
                install(job.focal, site, counting_steps(parse_method(job.focal, text)))
                finished = Base.invokelatest(run_answer, answer, job.test_file, lowered) === nothing
                unsafe_store!(steps_taken, steps - STEPS_LEFT[])
                finished && leave(SURVIVED)
            finally
                leave(RAISED)
            end
        end
        status = wait_for(child)
        shell(tidy)
        return status
    end
    run_child(job.focal.text, typemax(Int))
    budget = SPARE_STEPS + STEPS_PER_CLEAN_STEP * unsafe_load(steps_taken)
    open(job.out * "/fates", "w") do fates
        for text in read_mutants(job)
            write(fates, fate_of(run_child(text, budget)) * "\n")
            flush(fates)
        end
    end
end
