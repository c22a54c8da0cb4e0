<?php

declare(strict_types=1);

namespace XRepoTest;

/** Counts what PHPUnit tells its listeners. */
final class Tally
{
    public int $passed = 0;
    public int $failed = 0;
    public int $skipped = 0;
    /** Gets "assertion" or "crash". */
    public ?\Closure $onFailure = null;

    public function fail(string $cause): void
    {
        $this->failed++;
        $this->onFailure && ($this->onFailure)($cause);
    }
}
