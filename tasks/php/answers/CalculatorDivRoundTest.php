<?php

declare(strict_types=1);

use Brick\Math\Exception\RoundingNecessaryException;
use Brick\Math\Internal\Calculator\NativeCalculator;
use Brick\Math\RoundingMode;
use PHPUnit\Framework\TestCase;

final class CalculatorDivRoundTest extends TestCase
{
    public function testEachMode(): void
    {
        $this->assertSame('3 3 3 4 -3 2', $this->quarters(RoundingMode::UP));
        $this->assertSame('2 2 2 3 -2 2', $this->quarters(RoundingMode::DOWN));
        $this->assertSame('3 3 3 4 -2 2', $this->quarters(RoundingMode::CEILING));
        $this->assertSame('2 2 2 3 -3 2', $this->quarters(RoundingMode::FLOOR));
        $this->assertSame('2 3 3 4 -3 2', $this->quarters(RoundingMode::HALF_UP));
        $this->assertSame('2 2 3 3 -2 2', $this->quarters(RoundingMode::HALF_DOWN));
        $this->assertSame('2 3 3 4 -2 2', $this->quarters(RoundingMode::HALF_CEILING));
        $this->assertSame('2 2 3 3 -3 2', $this->quarters(RoundingMode::HALF_FLOOR));
        $this->assertSame('2 2 3 4 -2 2', $this->quarters(RoundingMode::HALF_EVEN));
    }

    public function testAnExactQuotientNeedsNoRounding(): void
    {
        $this->assertSame('-3', (new NativeCalculator())->divRound('12', '-4', RoundingMode::UNNECESSARY));
    }

    public function testAnInexactOneDoes(): void
    {
        $this->expectException(RoundingNecessaryException::class);
        (new NativeCalculator())->divRound('13', '4', RoundingMode::UNNECESSARY);
    }

    /** Rounds 2.25, 2.5, 2.75, 3.5, -2.5 and 2. */
    private function quarters(RoundingMode $mode): string
    {
        $round = fn (string $number) => (new NativeCalculator())->divRound($number, '4', $mode);
        return implode(' ', array_map($round, ['9', '10', '11', '14', '-10', '8']));
    }
}
