<?php

// Runs a test of our own. That shows that PHPUnit works in this package, fills the cache of compiled
// files, and finds the files that Composer loads at once.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

(static function (Job $job): void {
    $isOwn = static fn (string $file): bool => str_starts_with($file, "$job->repository/")
        && !str_contains(substr($file, strlen($job->repository)), '/vendor/');

    // A cached copy of the repository's own code would be used in place of a mutant.
    register_shutdown_function(static function () use ($isOwn): void {
        foreach (glob(getenv('XREPOTEST_OPCACHE') . '/*') as $cache) {
            foreach (array_filter(get_included_files(), $isOwn) as $file) {
                is_file("$cache$file.bin") && unlink("$cache$file.bin");
            }
        }
    });

    $job->loadFramework();
    $job->loadProject();
    $answer = new Answer($job);
    $tally = new Tally();
    $answer->load($tally) && $answer->run($tally);

    file_put_contents($job->warmed, serialize(array_filter(get_included_files(), $isOwn)));
    exit([$tally->passed, $tally->failed] === [3, 1] ? 0 : 1);
})(Job::current());
