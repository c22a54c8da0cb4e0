<?php

declare(strict_types=1);

namespace XRepoTest;

/** Called from the focal function, by statements that the harness inserts. */
final class Probe
{
    /** @param \Closure(array): void $report */
    public static function reportTo(\Closure $report, Job $job): void
    {
        self::watcher()->send([$report, $job->focal, $job->entryLine, $job->mostSteps]);
    }

    public static function enter(): void
    {
        self::watcher()->send('enter');
    }

    public static function step(): void
    {
        self::watcher()->send(null);
    }

    /** Without an argument, the function has ended without the value that its type demands. */
    public static function leave(?\Throwable $error = null): void
    {
        self::watcher()->send($error ?? new \TypeError());
    }

    public static function reportSteps(): void
    {
        self::watcher()->send('count');
    }

    private static function watcher(): \Generator
    {
        static $watcher = null;
        return $watcher ??= self::watch();
    }

    /** A test can neither read nor change a generator's local variables. */
    private static function watch(): \Generator
    {
        [$report, $focal, $entryLine, $mostSteps] = yield;
        [$steps, $entered, $raised] = [0, false, []];
        while (true) {
            try {
                $event = yield;
            } catch (\Throwable) {
                continue;
            }
            if ($event === 'enter' && !$entered && State::get()->awaitsEntry && self::lineIn($focal) === $entryLine) {
                $entered = true;
                $report(['entered' => true]);
            }
            if ($event === null || $event === 'enter') {
                ++$steps > $mostSteps && $report(['exhausted' => true]);
            } elseif ($event === 'count') {
                $report(['steps' => $steps]);
            } elseif ($event instanceof \Throwable && ($kind = self::kindOf($event)) && !isset($raised[$kind])) {
                if (self::lineIn($focal) !== null) {
                    $raised[$kind] = true;
                    $report(['raised' => $kind]);
                }
            }
        }
    }

    /** Where the probe was called from, since a test can call it too. */
    private static function lineIn(string $file): ?int
    {
        $call = \debug_backtrace(\DEBUG_BACKTRACE_IGNORE_ARGS, 4)[3] ?? [];
        return ($call['file'] ?? null) === $file ? $call['line'] : null;
    }

    /** Null for a failed assertion in a callback or a mock. A few classes cover all of PHP's own errors. */
    private static function kindOf(\Throwable $error): ?string
    {
        if ($error instanceof \PHPUnit\Framework\AssertionFailedError) {
            return null;
        }
        // The name of an anonymous class goes on with a number that depends on what was compiled before it.
        return \explode("\0", $error::class)[0] . ($error instanceof \Error ? ":{$error->getLine()}" : '');
    }
}
