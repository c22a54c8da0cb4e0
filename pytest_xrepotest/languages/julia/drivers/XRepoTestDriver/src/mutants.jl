# Loads once, then forks for each mutant. The child defines its own version of the method and runs the answer.

"A child's exit status. Any other is a crash, so that `exit(0)` in the middle of a test is one too."
const SURVIVED, FAILED_ASSERTION, OUT_OF_STEPS, RAISED, NEEDS_COMPILER = 101, 102, 103, 104, 105

"A mutant may take so many steps, plus so many for each step of the real method."
const SPARE_STEPS, STEPS_PER_CLEAN_STEP = 20_000, 50

const TEST_MACROS = Symbol.(("@testset", "@test", "@test_throws"))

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

"Each mutant's id, and the text of its method."
function read_mutants(job::Job)
    records = split(read(job.stage * "/mutants", String), '\0')
    return Pair{String,String}[Pair(split(record, ' '; limit=2)...) for record in records]
end

function list_viable(job::Job, _)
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
    ids = join(("\"$id\"" for (id, text) in read_mutants(job) if lowers(text)), ", ")
    write(job.out * REPORT, """{"viable": [$ids]}\n""")
end

"A mutant can take a path that the real method did not."
conclude(status::Int) = leave(ran_what_depends_on_compiler() ? NEEDS_COMPILER : status)

stop_at_failure(result, _) = conclude(result isa Test.Error ? RAISED : FAILED_ASSERTION)

"Test writes out an error's backtrace before it records the error, which takes longer than many whole runs."
function skip_backtraces()
    @eval function Test.Error(kind::Symbol, code, value, trace::AbstractVector, source::LineNumberNode)
        TALLY.on_failure !== nothing && Test.get_testset() isa Recorder && conclude(RAISED)
        return invoke(Test.Error, Tuple{Symbol,Any,Any,Any,LineNumberNode}, kind, code, value, trace, source)
    end
end

"Load once the packages that every child would."
function load_ahead(job::Job, answer::Vector{Any})
    set_up = isfile(entry_file(job)) ? statements_of(Meta.parseall(read(entry_file(job), String))) : Any[]
    for code in Any[set_up; answer]
        path = imported_path(code)
        isempty(path) || module_at(path[1:1], Main)
    end
end

"Lowering takes much of a run. It can be done ahead where the only macros are Julia's own."
function lower_ahead(answer::Vector{Any})
    Core.eval(Main, :(using Test))
    any(code -> mentions(code, :macro), answer) && return answer
    is_plain(name) = !startswith(String(name), '@') || Base.isexported(Base, name) || Base.isexported(Test, name)
    return map!(similar(answer), answer) do code
        macro_name(code) in TEST_MACROS && all(is_plain, collect_names!(Set{Symbol}(), code)) || return code
        try
            return Base.invokelatest(lower, Main, code)
        catch
            return code
        end
    end
end

function outcome_of(status::Int)
    status == SURVIVED && return "survived"
    status == FAILED_ASSERTION && return "assertion"
    return status in (OUT_OF_STEPS, 128 + SIGPROF, 128 + SIGALRM) ? "timeout" : "crash"
end

"The second action leaves the steps uncounted, for a test that would notice them."
const MUTATING = ("mutants", "unprobed-mutants")

function run_mutants(job::Job, action::String)
    answer = read_answer(job)
    load_ahead(job, answer)
    lowered = job.is_own_test ? answer : lower_ahead(answer)
    skip_backtraces()
    Base.invokelatest(fork_each, job, Site(job.focal), answer, lowered, action == "mutants" ? counting_steps : identity)
end

function fork_each(job::Job, site::Site, answer::Vector{Any}, lowered::Vector{Any}, @nospecialize(instrumented))
    cpu_seconds, wall_seconds = job.limits
    focal, tidy = job.focal, get(ENV, "XREPOTEST_TIDY", "")
    steps_taken = Ptr{Int}(shared_bytes(job.out * "/steps", sizeof(Int)))
    memory = memory_descriptor()
    function run_child(text::String, steps::Int)
        child = fork_process(memory)
        if child == 0
            try
                limit_cpu(cpu_seconds)
                limit_wall(wall_seconds)
                # The set-up runs in the child, since the files that it makes are removed after each mutant.
                after_set_up(job, answer) do scope
                    STEPS_LEFT[] = steps
                    current = isempty(site.homes) ? Site(focal) : with_copies(site, focal)
                    install(focal, current, instrumented(parse_method(focal, text)))
                    TALLY.on_failure = stop_at_failure
                    finished = Base.invokelatest(run_answer, job, scope, lowered) === nothing
                    unsafe_store!(steps_taken, steps - STEPS_LEFT[])
                    conclude(finished ? SURVIVED : RAISED)
                end
            finally
                leave(RAISED)
            end
        end
        status = wait_for(child)
        shell(tidy)
        return status
    end
    run_child(focal.text, typemax(Int))
    budget = SPARE_STEPS + STEPS_PER_CLEAN_STEP * unsafe_load(steps_taken)
    open(job.out * REPORT, "w") do file
        write(file, """{"ready": true}\n""")
        flush(file)
        for (id, text) in read_mutants(job)
            status = run_child(text, budget)
            doubtful = status == NEEDS_COMPILER
            write(file, """{"mutant": "$id", "outcome": "$(outcome_of(status))", "doubtful": $doubtful}\n""")
            flush(file)
        end
    end
end
