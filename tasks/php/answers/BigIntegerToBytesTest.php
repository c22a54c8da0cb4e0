<?php

declare(strict_types=1);

use Brick\Math\BigInteger;
use Brick\Math\Exception\NegativeNumberException;
use PHPUnit\Framework\TestCase;

final class BigIntegerToBytesTest extends TestCase
{
    public function testPositiveNumbersKeepTheSignBitClear(): void
    {
        $this->assertSame('00', bin2hex(BigInteger::of(0)->toBytes()));
        $this->assertSame('7f', bin2hex(BigInteger::of(127)->toBytes()));
        $this->assertSame('0080', bin2hex(BigInteger::of(128)->toBytes()));
        $this->assertSame('0102', bin2hex(BigInteger::of(258)->toBytes()));
    }

    public function testNegativeNumbersAreInTwosComplement(): void
    {
        $this->assertSame('ff', bin2hex(BigInteger::of(-1)->toBytes()));
        $this->assertSame('80', bin2hex(BigInteger::of(-128)->toBytes()));
        $this->assertSame('ff7f', bin2hex(BigInteger::of(-129)->toBytes()));
        $this->assertSame('ff01', bin2hex(BigInteger::of(-255)->toBytes()));
        $this->assertSame('ff0001', bin2hex(BigInteger::of(-65535)->toBytes()));
    }

    public function testUnsigned(): void
    {
        $this->assertSame('c8', bin2hex(BigInteger::of(200)->toBytes(false)));
    }

    public function testUnsignedCannotBeNegative(): void
    {
        $this->expectException(NegativeNumberException::class);
        BigInteger::of(-5)->toBytes(false);
    }
}
