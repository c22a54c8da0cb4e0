<?php

declare(strict_types=1);

namespace XRepoTest;

/** Counts what PHPUnit tells its listeners. */
final class Tally
{
    public int $passed = 0;
    public int $failed = 0;
    public int $skipped = 0;
    public int $assertions = 0;
    /** The tests that get a process of their own. */
    public int $isolated = 0;
    /** An `E_USER_ERROR` fails the run, even if the test goes on. */
    public bool $triggeredError = false;
    /** "assertion" or "crash". */
    public ?string $firstCause = null;
    /** Gets the cause. */
    public ?\Closure $onFailure = null;

    public function fail(string $cause): void
    {
        $this->failed++;
        $this->firstCause ??= $cause;
        $this->onFailure && ($this->onFailure)($cause);
    }

    /** @return array{int, int, int} */
    public function counts(): array
    {
        return [$this->passed, $this->failed, $this->skipped];
    }
}
