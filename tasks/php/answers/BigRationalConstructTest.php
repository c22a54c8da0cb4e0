<?php

declare(strict_types=1);

use Brick\Math\BigRational;
use Brick\Math\Exception\DivisionByZeroException;
use PHPUnit\Framework\TestCase;

final class BigRationalConstructTest extends TestCase
{
    public function testTheSignMovesToTheNumerator(): void
    {
        $this->assertSame('3/8', (string) BigRational::nd(3, 8));
        $this->assertSame('-3/8', (string) BigRational::nd(3, -8));
        $this->assertSame('6/8', (string) BigRational::nd(-6, -8));
    }

    public function testZeroDenominator(): void
    {
        $this->expectException(DivisionByZeroException::class);
        BigRational::nd(3, 0);
    }
}
