<?php

declare(strict_types=1);

namespace XRepoTest;

/** Ends a process early, since PHP takes longer to free its memory than most tests take to run. */
final class Ending
{
    private function __construct(private \Closure $end, private bool $isLast)
    {
    }

    public static function now(): void
    {
        \posix_kill(\getmypid(), \SIGKILL);
    }

    /** A shell takes the process's place, since a signal would change the status. */
    public static function withStatus(int $status): void
    {
        \function_exists('pcntl_exec') && self::afterCleanUp(static fn () => @\pcntl_exec('/bin/sh', ['-c', "exit $status"], []));
        exit($status);
    }

    /** Waits for the test's shutdown functions and destructors. If one exits or throws, PHP ends in its usual way. */
    public static function afterCleanUp(\Closure $end): void
    {
        $arm = static fn () => State::get()->ending = new self($end, false);
        // A shutdown function can register another.
        \register_shutdown_function(static fn () => \register_shutdown_function($arm));
    }

    public function __destruct()
    {
        if (!$this->isLast) {
            // PHP destroys an object that is made at this stage after all the others.
            State::get()->lastEnding = new self($this->end, true);
            return;
        }
        while (\ob_get_level() && @\ob_end_flush()) {
        }
        ($this->end)();
    }
}
