<?php

// PHPUnit loads this first in each process that it starts for an isolated test.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

(static function (): void {
    $channel = Channel::connect();
    $job = Job::current()->assign($channel->request);
    $job->loadFramework();
    if ($job->kind === 'Mutants') {
        $channel->close();
        Trial::watch($job, (int) \getenv(Trial::DRIVER));
    } else {
        // The harness believes no more processes than PHPUnit started, so this one makes itself known at once.
        [$send, $process] = [$channel->takeReporter(), \bin2hex(\random_bytes(8))];
        $report = static fn (array $facts) => $send(['process' => $process] + $facts);
        $report([]);
        Judge::watch($job, $report);
    }
    $job->loadProject();
    $job->measure();
})();
