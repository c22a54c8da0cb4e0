# One run of an answer, with coverage or without.

const REPORT = "/report.jsonl"
const MOST_FAILURES_SHOWN = 20

"A frame of a backtrace that says nothing about the test."
const HARNESS_FRAME = r"\n +\[\d+\] .*\n +@ .*(XRepoTestDriver|/(Test|boot|client)\.jl:|none:\d).*"
"An error outside any test set of the answer's is reported at ours."
const HARNESS_PLACE = r" at .*XRepoTestDriver.*"

function note_failure(result, description::String)
    TALLY.is_doubtful |= may_blame_interpreter(result)
    TALLY.failed <= MOST_FAILURES_SHOWN || return nothing
    shown = replace(Base.invokelatest(sprint, show, result), HARNESS_FRAME => "", HARNESS_PLACE => "")
    println(stdout, description, ": ", shown)
end

function show_set_up_problems()
    for problem in first(SET_UP_PROBLEMS, 3)
        cause = first(split(Base.invokelatest(sprint, showerror, problem), '\n'))
        println(stdout, "A statement of the repository's test set-up was skipped: ", cause)
    end
end

function finish(job::Job, report::String)
    write(job.out * REPORT, report)
    for stream in (stdout, stderr)
        isopen(stream) && flush(stream)
    end
    Libc.flush_cstdio()
    leave(0)
end

function finish(job::Job, problem::BadSyntax)
    problem.cause isa Exception ? showerror(stdout, problem.cause) : print(stdout, problem.cause)
    finish(job, """{"syntax_error": true}\n""")
end

"`action` is `judge`, `control`, or `unprobed`, which leaves the focal method as it is."
function judge(job::Job, action::String)
    focal = job.focal
    method = parse_method(focal, focal.text)
    marks = measure!(method, focal, job.out * "/marks")
    marks[1] = EXECUTABLE
    answer = try
        read_answer(job)
    catch problem
        problem isa BadSyntax ? finish(job, problem) : rethrow()
    end
    limit_cpu(job.limits[1])
    after_set_up(job, answer) do scope
        site = Site(focal)
        # What runs while the test loads the focal file earns nothing.
        saved = copy(marks)
        before, after = Expr(:call, copyto!, saved, marks), Expr(:call, copyto!, marks, saved)
        action == "unprobed" || install(focal, site, method, before, after)
        action == "control" && isempty(site.homes) && push!(answer, Expr(:call, load_unloaded, focal))
        TALLY.on_failure = note_failure
        bad_syntax = Base.invokelatest(run_answer, job, scope, answer)
        limit_cpu(0.0)
        finish(job, bad_syntax === nothing ? report(answer) : bad_syntax)
    end
end

function report(answer::Vector{Any})
    TALLY.failed > 0 && show_set_up_problems()
    names = names_in_files(answer)
    doubtful = TALLY.is_doubtful || depends_on_compiler(names, false) || ran_what_depends_on_compiler()
    may_blame_probes = TALLY.failed > 0 && !(isdisjoint(names, SEES_PROBES) && isdisjoint(names, SEES_INFERENCE))
    counts = "[$(TALLY.passed), $(TALLY.failed), $(TALLY.skipped)]"
    return """{"tally": $counts, "doubtful": $doubtful, "may_blame_probes": $may_blame_probes}\n"""
end
