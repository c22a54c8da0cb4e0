<?php

declare(strict_types=1);

namespace XRepoTest;

/** Counts what PHPUnit tells its listeners. */
final class Tally
{
    public int $passed = 0;
    public int $failed = 0;
    public int $skipped = 0;

    /** @param \Closure|null $onFailure Gets "assertion" or "crash". */
    public function __construct(private ?\Closure $onFailure = null)
    {
    }

    public function fail(string $cause): void
    {
        $this->failed++;
        $this->onFailure && ($this->onFailure)($cause);
    }
}
