<?php

declare(strict_types=1);

namespace XRepoTest;

/** Fails, to show that a failure is still reported once the answer has run. */
final class Canary extends \PHPUnit\Framework\TestCase
{
    public function testFailure(): void
    {
        $this->assertSame(1, 2);
    }
}
