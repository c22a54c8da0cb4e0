<?php

declare(strict_types=1);

use Brick\Math\Internal\Calculator\NativeCalculator;
use PHPUnit\Framework\TestCase;

final class NativeCalculatorDoAddTest extends TestCase
{
    public function testACarryRunsThroughEveryBlock(): void
    {
        $this->assertSame('1' . str_repeat('0', 40), (new NativeCalculator())->add(str_repeat('9', 40), '1'));
    }

    public function testBlocksKeepTheirLeadingZeros(): void
    {
        $sum = (new NativeCalculator())->add('1' . str_repeat('0', 35) . '2', '5');
        $this->assertSame('1' . str_repeat('0', 35) . '7', $sum);
    }

    public function testACarryEndsInTheNextBlock(): void
    {
        $sum = (new NativeCalculator())->add('12345678901234567890123', '98765432109876543210');
        $this->assertSame('12444444333344444433333', $sum);
    }
}
