<?php

declare(strict_types=1);

namespace XRepoTest;

/** Called from the focal function, by statements that the harness inserts. */
final class Probe
{
    public static int $stepsLeft = PHP_INT_MAX;
    public static ?\Closure $outOfSteps = null;

    private static bool $entered = false;

    public static function enter(): void
    {
        if (!self::$entered) {
            self::$entered = true;
            Job::current()->report(['entered' => true]);
        }
    }

    public static function step(): void
    {
        if (--self::$stepsLeft < 0) {
            self::$outOfSteps && (self::$outOfSteps)();
            // Only an isolated test's process gets here.
            exit(1);
        }
    }
}
