# Includes a test under a test set of its own, and prints how its results add up.
using Test

function count_results(file)
    outer = Test.DefaultTestSet("baseline")
    Test.push_testset(outer)
    include(abspath(file))
    Test.pop_testset()
    counts = Test.get_test_counts(outer)
    passed = counts.passes + counts.cumulative_passes
    failed = counts.fails + counts.cumulative_fails + counts.errors + counts.cumulative_errors
    println("$passed passed, $failed failed")
    return passed > 0 && failed == 0
end

exit(count_results(ARGS[1]) ? 0 : 1)
