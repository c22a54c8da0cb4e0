<?php

declare(strict_types=1);

use Brick\Math\BigDecimal;
use Brick\Math\Exception\DivisionByZeroException;
use Brick\Math\Exception\RoundingNecessaryException;
use PHPUnit\Framework\TestCase;

final class BigDecimalExactlyDividedByTest extends TestCase
{
    public function testTheScaleIsJustLargeEnough(): void
    {
        $this->assertSame('0.0625', (string) BigDecimal::of('1')->exactlyDividedBy('16'));
        $this->assertSame('0.008', (string) BigDecimal::of('1')->exactlyDividedBy('125'));
        $this->assertSame('0.0015', (string) BigDecimal::of('3')->exactlyDividedBy('2000'));
        $this->assertSame('-3', (string) BigDecimal::of('-4.50')->exactlyDividedBy('1.5'));
        $this->assertSame('0.01', (string) BigDecimal::of('0.07')->exactlyDividedBy('7'));
    }

    public function testRepeatingDecimal(): void
    {
        $this->expectException(RoundingNecessaryException::class);
        BigDecimal::of(2)->exactlyDividedBy(7);
    }

    public function testZero(): void
    {
        $this->expectException(DivisionByZeroException::class);
        BigDecimal::of(2)->exactlyDividedBy('0.0');
    }
}
