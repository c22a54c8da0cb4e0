<?php

namespace Harbour;

use Harbour\Test\Support\DuesTestCase;
use PHPUnit\Framework\Attributes\CoversNothing;
use PHPUnit\Framework\Attributes\Depends;
use PHPUnit\Framework\Attributes\RunInSeparateProcess;

#[CoversNothing]
class DuesTest extends DuesTestCase
{
    public function testLength(): int
    {
        $this->assertFileExists(__DIR__ . '/Dues.php');
        return 30;
    }

    #[Depends('testLength')]
    public function testQuay(int $metres): void
    {
        $this->assertSame('quay', $this->dues()->berth($metres));
    }

    #[RunInSeparateProcess]
    public function testPontoon(): void
    {
        $this->assertSame('pontoon', $this->dues()->berth(3));
    }

    public function testWithoutAnAssertion(): void
    {
        $this->dues()->berth(3);
    }

    public function testWrongly(): void
    {
        $this->assertSame(0, $this->dues()->of(1));
    }
}
