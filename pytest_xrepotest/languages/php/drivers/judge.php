<?php

// Runs the answer once, and reports its tally, whether it entered the focal function, and the lines that ran.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

(static function (Job $job): void {
    $process = getmypid();
    $job->loadFramework();
    $job->begin();
    $job->loadProject();
    $answer = new Answer($job);
    $tally = new Tally();
    $tally->onFailure = static fn (string $cause) => $tally->failed === 1 && $job->report(['outcome' => $cause]);

    register_shutdown_function(static function () use ($job, $answer): void {
        // PHP cannot throw some errors, such as a method that does not fit its parent's.
        $error = error_get_last();
        if ($answer->loading && $error && $error['type'] & (E_ERROR | E_COMPILE_ERROR)) {
            $job->report(str_starts_with($error['message'], 'Allowed memory') ? [] : ['tally' => [0, 1, 0]]);
        }
    });
    $answer->run($tally);
    // A test may fork. Its child's view of the run is not the report.
    if (getmypid() === $process) {
        $job->report(['tally' => [$tally->passed, $tally->failed, $tally->skipped]]);
    }
    exit($tally->failed ? 1 : 0);
})(Job::current());
