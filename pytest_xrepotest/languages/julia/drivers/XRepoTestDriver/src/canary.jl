# Checks that a failure would still have been reported, after an answer that reported none.

"The calls that carry a failure from an assertion to the tally."
const REPORTING = Any[
    Tuple{typeof(Test.get_testset)},
    Tuple{typeof(Test.finish),Test.DefaultTestSet},
    Tuple{typeof(Test.record),Recorder,Test.DefaultTestSet},
    (Tuple{typeof(Test.record),set,result} for set in (Recorder, Test.DefaultTestSet), result in (Test.Fail, Test.Error))...,
    (Tuple{typeof(Test.do_test),result,Expr} for result in (Test.Returned, Test.Threw))...,
    (Tuple{typeof(Test.do_test_throws),result,Expr,DataType} for result in (Test.Returned, Test.Threw))...,
]

reporting_methods() = Any[method_for(signature) for signature in REPORTING]

function canary_is_reported(job::Job)
    hook, failed = TALLY.on_failure, TALLY.failed
    TALLY.on_failure = Returns(nothing)
    try
        Core.eval(Main, Expr(:macrocall, GlobalRef(Test, Symbol("@test")), LineNumberNode(1, job.test_file), :(1 == 2)))
        return TALLY.failed == failed + 1
    catch
        return false
    finally
        TALLY.on_failure, TALLY.failed = hook, failed
    end
end
