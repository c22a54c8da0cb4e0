<?php

declare(strict_types=1);

use Brick\Math\BigDecimal;
use PHPUnit\Framework\TestCase;

final class BigDecimalGetUnscaledValueWithLeadingZerosTest extends TestCase
{
    public function testShortValuesArePadded(): void
    {
        $this->assertSame('0.007', (string) BigDecimal::ofUnscaledValue(7, 3));
        $this->assertSame('-0.007', (string) BigDecimal::ofUnscaledValue(-7, 3));
        $this->assertSame('0.25', (string) BigDecimal::ofUnscaledValue(25, 2));
        $this->assertSame('-0.25', (string) BigDecimal::ofUnscaledValue(-25, 2));
        $this->assertSame('0.0', (string) BigDecimal::ofUnscaledValue(0, 1));
    }

    public function testLongValuesStay(): void
    {
        $this->assertSame('3.14', (string) BigDecimal::ofUnscaledValue(314, 2));
        $this->assertSame('-314.15', (string) BigDecimal::ofUnscaledValue(-31415, 2));
    }
}
