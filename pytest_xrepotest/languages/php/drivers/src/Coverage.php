<?php

declare(strict_types=1);

namespace XRepoTest;

/** Asks the extension itself, since PHPUnit's coverage obeys the annotations of the test and the source. */
final class Coverage
{
    /** Xdebug decides as it compiles a file. */
    public static function leaveOutAllBut(string $file): void
    {
        if (\getenv('XDEBUG_MODE') === 'coverage' && \function_exists('xdebug_set_filter')) {
            \xdebug_set_filter(\XDEBUG_FILTER_CODE_COVERAGE, \XDEBUG_PATH_INCLUDE, [$file]);
        }
    }

    public static function start(?string $tool): void
    {
        match ($tool) {
            'pcov' => \pcov\start(),
            'xdebug' => \xdebug_start_code_coverage(),
            null => null,
        };
    }

    public static function pause(?string $tool): void
    {
        match ($tool) {
            'pcov' => \pcov\stop(),
            'xdebug' => \xdebug_stop_code_coverage(false),
            null => null,
        };
    }

    /** @return list<int> */
    public static function linesThatRan(string $tool, string $file): array
    {
        $files = $tool === 'pcov' ? \pcov\collect(\pcov\inclusive, [$file]) : \xdebug_get_code_coverage();
        return \array_keys(\array_filter($files[$file] ?? [], static fn (int $hits) => $hits > 0));
    }
}
