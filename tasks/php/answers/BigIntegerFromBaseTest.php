<?php

declare(strict_types=1);

use Brick\Math\BigInteger;
use Brick\Math\Exception\NumberFormatException;
use PHPUnit\Framework\TestCase;

final class BigIntegerFromBaseTest extends TestCase
{
    public function testSignsBasesAndLeadingZeros(): void
    {
        $this->assertSame('13', (string) BigInteger::fromBase('1101', 2));
        $this->assertSame('-255', (string) BigInteger::fromBase('-Ff', 16));
        $this->assertSame('1295', (string) BigInteger::fromBase('+zz', 36));
        $this->assertSame('-42', (string) BigInteger::fromBase('-0042', 10));
        $this->assertSame('0', (string) BigInteger::fromBase('-000', 7));
        $this->assertSame('-1', (string) BigInteger::fromBase('-01', 3));
    }

    public function testEmptyNumber(): void
    {
        $this->expectException(NumberFormatException::class);
        BigInteger::fromBase('', 10);
    }

    public function testLoneSign(): void
    {
        $this->expectException(NumberFormatException::class);
        BigInteger::fromBase('-', 10);
    }

    public function testDigitBeyondTheBase(): void
    {
        $this->expectException(NumberFormatException::class);
        $this->expectExceptionMessage('"8" is not a valid character in base 8.');
        BigInteger::fromBase('178', 8);
    }

    public function testBaseTooSmall(): void
    {
        $this->expectException(\InvalidArgumentException::class);
        BigInteger::fromBase('0', 1);
    }

    public function testBaseTooLarge(): void
    {
        $this->expectException(\InvalidArgumentException::class);
        BigInteger::fromBase('0', 37);
    }
}
