<?php

declare(strict_types=1);

namespace XRepoTest;

/** Stands in for an answer, to show that a task can be judged at all. */
final class ControlTest extends \PHPUnit\Framework\TestCase
{
    public function testPhpUnitRuns(): void
    {
        $this->assertFileIsReadable(__FILE__);
    }
}
