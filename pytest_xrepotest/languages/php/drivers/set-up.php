<?php

// Runs a test of our own under the project's PHPUnit settings, and reports the repository's files that they load.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

(static function (Job $job): void {
    $job->loadFramework();
    $job->loadProject();
    $tally = new Tally();
    $status = (new Answer($job))->run($tally);
    $job->report(['tally' => [$tally->passed, $tally->failed, $tally->skipped], 'files' => $job->loadedFiles()]);
    $job->report(['wrapsFiles' => stream_get_meta_data(fopen(__FILE__, 'r'))['wrapper_type'] !== 'plainfile']);
    exit($status);
})(Job::current());
