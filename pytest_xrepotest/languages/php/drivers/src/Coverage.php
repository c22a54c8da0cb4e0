<?php

declare(strict_types=1);

namespace XRepoTest;

/** Asks the extension itself, since PHPUnit's coverage obeys the annotations of the test and the source. */
final class Coverage
{
    public static function prepare(Job $job): void
    {
        if ($job->coverage === null) {
            return;
        }
        if ($job->coverage === 'xdebug') {
            xdebug_set_filter(XDEBUG_FILTER_CODE_COVERAGE, XDEBUG_PATH_INCLUDE, [$job->focal]);
        }
        // The first such function runs even after a fatal error, and before any that could call exit.
        register_shutdown_function(static function () use ($job): void {
            ini_set('memory_limit', '-1');
            $files = $job->coverage === 'pcov'
                ? \pcov\collect(\pcov\inclusive, [$job->focal])
                : xdebug_get_code_coverage();
            $job->report([
                'ran' => array_keys(array_filter($files[$job->focal] ?? [], static fn (int $hits) => $hits > 0)),
                'unprobed' => !FocalFile::wasServed() && in_array($job->focal, get_included_files(), true),
            ]);
        });
    }

    public static function start(Job $job): void
    {
        match ($job->coverage) {
            'pcov' => \pcov\start(),
            'xdebug' => xdebug_start_code_coverage(),
            null => null,
        };
    }
}
