# One run of an answer, with coverage or without.

const MOST_FAILURES_SHOWN = 20
"No Julia starts in less CPU time."
const MILLISECONDS_OF_A_JULIA = 60

"A frame of a backtrace that says nothing about the test."
const HARNESS_FRAME = r"\n +\[\d+\] .*\n +@ .*(XRepoTestDriver|/(Test|boot|client)\.jl:|none:\d).*"
"An error outside any test set of the answer's is reported at ours."
const HARNESS_PLACE = r" at .*XRepoTestDriver.*"

shown_failure(@nospecialize(result)) =
    replace(Base.invokelatest(sprint, show, result)::String, HARNESS_FRAME => "", HARNESS_PLACE => "")

function note_failure(@nospecialize(result), description::String)
    TALLY.is_doubtful |= may_blame_interpreter(result)
    TALLY.failed <= MOST_FAILURES_SHOWN || return nothing
    println(stdout, description, ": ", shown_failure(result))
end

function show_set_up_problems()
    for problem in first(SET_UP_PROBLEMS, 3)
        cause = first(split(Base.invokelatest(sprint, showerror, problem), '\n'))
        println(stdout, "A statement of the repository's test set-up was skipped: ", cause)
    end
end

function finish(connection::Connection, report::String)
    send(connection, report)
    flush_output()
    leave(0)
end

function finish(connection::Connection, problem::BadSyntax)
    problem.cause isa Exception ? showerror(stdout, problem.cause) : print(stdout, problem.cause)
    finish(connection, """{"syntax_error": true}""")
end

"The action is `judge` or `control`."
function judge(job::Job, connection::Connection, package::Package)
    focal, notes = job.focal, UInt(Libc.calloc(NOTES_BYTES, 1))
    method = parse_method(focal, String(read(focal.file)[focal.bytes]))
    lines = join(measure!(method, focal, connection), ", ")
    send(connection, """{"executable": [$lines], "loading": $(package.milliseconds)}""")
    answer = try
        read_answer(job)
    catch problem
        problem isa BadSyntax ? finish(connection, problem) : rethrow()
    end
    UNCREDITED[] = 1
    if job.has_probes
        count_steps!(method)
        job.is_watched && watch!(method, notes)
        install(focal, Site(focal), method, Returns(Predecessor[]))
    end
    limit_cpu(job.cpu_seconds)
    after_set_up(job, answer) do scope
        job.action == "control" && !is_loaded(focal) && push!(answer, Expr(:call, load_unloaded, focal))
        started = cpu_milliseconds(true)
        bad_syntax = run_with_canary(job, connection, scope, answer)
        limit_cpu(0.0)
        bad_syntax === nothing || finish(connection, bad_syntax)
        finish(connection, report(answer, notes, cpu_milliseconds(true) - started))
    end
end

function run_with_canary(job::Job, connection::Connection, scope::Module, answer::Vector{Any})
    # The test could take a failure out of the tally again, but not out of the channel.
    failure, usual = prepare_mark(connection, """{"failure": true}"""), reporting_methods()
    function on_failure(@nospecialize(result), description::String)
        unsafe_load(Ptr{UInt}(failure)) == 0 && send_mark(Ptr{UInt}(failure))
        note_failure(result, description)
    end
    TALLY.on_failure = on_failure
    return run_answer(job, scope, answer, function ()
        TALLY.failed > 0 && return nothing
        if TALLY.on_failure !== on_failure || reporting_methods() != usual || !canary_is_reported(job)
            send(connection, """{"tampered": "the test changed how failures are reported"}""")
        end
        return nothing
    end)
end

function report(answer::Vector{Any}, notes::UInt, milliseconds_of_children::Int)
    TALLY.failed > 0 && show_set_up_problems()
    names = names_in_files(answer)
    # The same answer may be beyond doubt in a trial, if it fails before it gets to the code in question.
    always_doubtful = TALLY.is_doubtful || depends_on_compiler(names)
    doubtful = always_doubtful || ran_what_depends_on_compiler()
    may_blame_probes = TALLY.failed > 0 && !(isdisjoint(names, SEES_PROBES) && isdisjoint(names, SEES_INFERENCE))
    starts_julia = milliseconds_of_children >= MILLISECONDS_OF_A_JULIA || :addprocs in names || :julia_cmd in names
    return string(
        """{"tally": [$(TALLY.passed), $(TALLY.failed), $(TALLY.skipped)], "checks": $(TALLY.checks), """,
        """"doubtful": $doubtful, "always_doubtful": $always_doubtful, """,
        """"may_blame_probes": $may_blame_probes, "starts_julia": $starts_julia, """,
        """"steps": $(UNCOUNTED - STEPS_LEFT[]), "escapes": $(escapes(notes))}""",
    )
end
