<?php

declare(strict_types=1);

namespace XRepoTest;

/** Called from the focal function, by statements that the harness inserts. */
final class Probe
{
    public static function enter(): void
    {
        $state = State::get();
        if ($state->awaitsEntry) {
            $state->awaitsEntry = false;
            Job::current()->report(['entered' => true]);
        }
    }

    public static function step(): void
    {
        $state = State::get();
        if (--$state->stepsLeft < 0) {
            $state->outOfSteps && ($state->outOfSteps)();
            // Only an isolated test's process gets here.
            exit(1);
        }
    }
}
