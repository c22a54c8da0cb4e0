<?php

declare(strict_types=1);

use Composer\Semver\Semver;
use PHPUnit\Framework\TestCase;

final class SemverUsortTest extends TestCase
{
    public function testAscending(): void
    {
        $this->assertSame(['0.9', '1.2-beta', '1.2', '1.10'], Semver::sort(['1.10', '1.2', '0.9', '1.2-beta']));
    }

    public function testDescendingPutsTheDefaultBranchFirst(): void
    {
        $this->assertSame(['dev-master', '30.0', '4.1'], Semver::rsort(['4.1', 'dev-master', '30.0']));
    }

    public function testEqualVersionsKeepTheirOrderAndSpelling(): void
    {
        $this->assertSame(['v2.0', '2.0.0'], Semver::sort(['a' => 'v2.0', 'b' => '2.0.0']));
        $this->assertSame(['v2.0', '2.0.0'], Semver::rsort(['v2.0', '2.0.0']));
        $this->assertSame([], Semver::sort([]));
    }
}
