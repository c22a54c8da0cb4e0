# One run of an answer, with coverage.

const MOST_FAILURES_SHOWN = 20

"A frame of a backtrace that says nothing about the test."
const HARNESS_FRAME = r"\n +\[\d+\] .*\n +@ .*(XRepoTestDriver|/(Test|boot|client)\.jl:|none:\d).*"
"An error outside any test set of the answer's is reported at ours."
const HARNESS_PLACE = r" at .*XRepoTestDriver.*"

function show_failure(result, description::String)
    TALLY.failed <= MOST_FAILURES_SHOWN || return nothing
    shown = replace(Base.invokelatest(sprint, show, result), HARNESS_FRAME => "", HARNESS_PLACE => "")
    println(stdout, description, ": ", shown)
end

"""
Whether compiled code might pass. The interpreter runs out of stack sooner and lacks some intrinsics.
It also neither fuses nor reorders floating-point operations, which can change the last digits.
"""
function may_blame_interpreter(result)
    result isa Test.Error && return occursin(r"StackOverflowError|must be compiled|requires the compiler", result.value)
    return result isa Test.Fail && result.data isa String && occursin(r"^(?!.*(≈|isapprox)).*\d\.\d{6}"s, result.data)
end

function judge(job::Job)
    focal = job.focal
    method = parse_method(focal, focal.text)
    marks = measure!(method, focal, job.out * "/marks")
    # What runs while the test loads the focal file earns nothing.
    saved = copy(marks)
    install(focal, Site(focal), method, Expr(:call, copyto!, saved, marks), Expr(:call, copyto!, marks, saved))
    marks[1] = EXECUTABLE
    doubtful = Ref(0)
    TALLY.on_failure = function (result, description)
        doubtful[] += may_blame_interpreter(result)
        show_failure(result, description)
    end
    limit_cpu(job.limits[1])
    bad_syntax = try
        Base.invokelatest(run_answer, read_answer(job), job.test_file)
    catch problem
        problem isa BadSyntax || rethrow()
        problem
    end
    limit_cpu(0.0)
    report = if bad_syntax === nothing
        "passed=$(TALLY.passed) failed=$(TALLY.failed) skipped=$(TALLY.skipped) doubtful=$(doubtful[])\n"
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
