# One run of an answer, with coverage.

const MOST_FAILURES_SHOWN = 20

function show_failure(result, description::String)
    TALLY.failed <= MOST_FAILURES_SHOWN || return nothing
    shown = Base.invokelatest(sprint, show, result)
    # A backtrace ends with our own frames, which say nothing about the test.
    ours = findfirst(r"\n[^\n]*\n +@ [^\n]*(XRepoTestDriver|boot\.jl)", shown)
    println(stdout, description, ": ", ours === nothing ? shown : shown[1:prevind(shown, first(ours))])
end

function judge(job::Job)
    focal = job.focal
    method = parse_method(focal, focal.text)
    marks = measure!(method, focal, job.out * "/marks")
    # What runs while the test loads the focal file earns nothing.
    saved = copy(marks)
    install(focal, Site(focal), method, Expr(:call, copyto!, saved, marks), Expr(:call, copyto!, marks, saved))
    marks[1] = EXECUTABLE
    TALLY.on_failure = show_failure
    limit_cpu(job.limits[1])
    bad_syntax = try
        Base.invokelatest(run_answer, read_answer(job), job.test_file)
    catch problem
        problem isa BadSyntax || rethrow()
        problem
    end
    limit_cpu(0.0)
    report = if bad_syntax === nothing
        "passed=$(TALLY.passed) failed=$(TALLY.failed) skipped=$(TALLY.skipped) overflowed=$(Int(TALLY.overflowed))\n"
    else
        cause = bad_syntax.cause
        cause isa Exception ? showerror(stdout, cause) : print(stdout, cause)
        "bad syntax\n"
    end
    write(job.out * "/report", report)
    for stream in (stdout, stderr)
        isopen(stream) && flush(stream)
    end
    Libc.flush_cstdio()
end
