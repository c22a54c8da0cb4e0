# Loads once, then forks for each mutant. The child defines its own version of the method and runs the answer.

"A child's exit status. Any other is a crash, so that `exit(0)` in the middle of a test is one too."
const SURVIVED, FAILED_ASSERTION, OUT_OF_STEPS, RAISED, NEEDS_COMPILER = 101, 102, 103, 104, 105

const TEST_MACROS = Symbol.(("@testset", "@test", "@test_throws"))
"None of these runs any of the answer's code while it expands, as `@static` and `@enum` do."
const INERT_MACROS = Set{Symbol}(Symbol.((
    TEST_MACROS..., "@test_broken", "@test_skip", "@test_logs", "@test_nowarn", "@test_warn", "@test_deprecated",
    "@inferred", "@assert", "@view", "@views", "@inbounds", "@isdefined", "@allocated", "@elapsed", "@show",
    "@r_str", "@s_str", "@b_str", "@raw_str", "@big_str", "@v_str", "@int128_str", "@uint128_str", "@__dot__",
)))

function list_viable(job::Job, connection::Connection)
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
    indices = join(Int[index - 1 for (index, text) in enumerate(job.texts) if lowers(text)], ", ")
    send(connection, """{"viable": [$indices]}""")
end

"A mutant can take a path that the real method did not."
conclude(status::Int) = leave(ran_what_depends_on_compiler() ? NEEDS_COMPILER : status)

function stop_at_failure(@nospecialize(result), ::String)
    result isa Test.Fail && is_beyond_rounding(result) && leave(FAILED_ASSERTION)
    conclude(result isa Test.Error ? RAISED : FAILED_ASSERTION)
end

stop_at_error(@nospecialize(problem)) = is_beyond_rounding(problem) ? leave(RAISED) : conclude(RAISED)

# Test writes out an error's backtrace before it records the error, which takes longer than many whole trials.
function Test.Error(
    kind::Symbol, @nospecialize(code), @nospecialize(value), @nospecialize(trace::AbstractVector), source::LineNumberNode
)
    TALLY.on_failure === stop_at_failure && Test.get_testset() isa Recorder && stop_at_error(value)
    return invoke(Test.Error, Tuple{Symbol,Any,Any,Any,LineNumberNode}, kind, code, value, trace, source)
end

"Load once the packages that every child would."
function load_ahead(job::Job, answer::Vector{Any})
    for code in Any[set_up_statements(job.test_folder); answer]
        path = imported_path(code)
        isempty(path) || module_at(path[1:1], Main)
    end
end

"Lowering takes much of a run. It can be done ahead where the only macros are Julia's own."
function lower_ahead(answer::Vector{Any})
    Core.eval(Main, :(using Test))
    any(code -> mentions(code, :macro), answer) && return answer
    is_plain(name) = !startswith(String(name), '@') || name in INERT_MACROS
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

"The action is `mutants`, or `escapes` to go on after a failure."
function run_mutants(job::Job, connection::Connection)
    answer = read_answer(job)
    load_ahead(job, answer)
    lowered = job.is_own_test ? answer : lower_ahead(answer)
    site = Site(job.focal)
    earlier, own = predecessors(job.focal, site.homes), Descriptors()
    find_earlier(homes::Vector{Module}) = homes === site.homes ? earlier : predecessors(job.focal, homes)
    flush_output()
    allow_inspection(false)
    send(connection, """{"ready": true}""")
    while true
        send(connection, "next")
        request = receive(connection.socket)
        startswith(request, "trial ") || return nothing
        notes = shared_bytes(NOTES_BYTES)
        child = fork_process()
        if child == 0
            try
                disconnect(connection.socket)
                become_independent(own)
                run_trial(job, site, unhexed(request[7:end]), notes, answer, lowered, find_earlier)
            finally
                leave(RAISED)
            end
        end
        status = wait_for(child)
        outcome, doubtful = outcome_of(status), status == NEEDS_COMPILER
        send(connection, """{"outcome": "$outcome", "doubtful": $doubtful, "escapes": $(escapes(notes))}""")
        release(notes, NOTES_BYTES)
    end
end

function run_trial(
    job::Job, site::Site, text::String, notes::UInt, answer::Vector{Any}, lowered::Vector{Any},
    @nospecialize(find_earlier),
)
    limit_cpu(job.cpu_seconds)
    limit_wall(job.wall_seconds)
    method = parse_method(job.focal, text)
    if job.has_probes
        count_steps!(method)
        STEPS_LEFT[] = job.steps
    end
    job.is_watched && watch!(method, notes)
    install(job.focal, site, method, find_earlier)
    # The set-up runs in the child, since it may call the method, and the files that it makes are removed afterwards.
    after_set_up(job, answer) do scope
        TALLY.on_failure = job.action == "mutants" ? stop_at_failure : Returns(nothing)
        # The test passes on the original in both ways of running, so it does not hang on the last digits.
        run_answer(job, scope, lowered, Returns(nothing)) === nothing ? leave(SURVIVED) : conclude(RAISED)
    end
end
