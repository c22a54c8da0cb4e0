<?php

// Runs a test of our own. That shows that PHPUnit works in this package, fills the cache of compiled
// files, and finds the files that Composer loads at once.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

(static function (Job $job): void {
    // A cached copy of the repository's own code would be used in place of a mutant.
    register_shutdown_function(static function () use ($job): void {
        foreach (glob(getenv('XREPOTEST_OPCACHE') . '/*') as $cache) {
            foreach (array_filter(get_included_files(), [$job, 'isOwn']) as $file) {
                is_file("$cache$file.bin") && unlink("$cache$file.bin");
            }
        }
    });

    $job->loadFramework();
    $job->loadProject();
    $tally = new Tally();
    (new Answer($job))->run($tally);

    file_put_contents($job->warmed, json_encode($job->loadedFiles(), JSON_INVALID_UTF8_IGNORE));
    exit([$tally->passed, $tally->failed] === [4, 1] ? 0 : 1);
})(Job::current());
