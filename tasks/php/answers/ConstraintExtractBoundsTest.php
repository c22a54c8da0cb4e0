<?php

declare(strict_types=1);

use Composer\Semver\Constraint\Constraint;
use PHPUnit\Framework\TestCase;

final class ConstraintExtractBoundsTest extends TestCase
{
    private const ZERO = '0.0.0.0-dev [inclusive]';
    private const INFINITY = PHP_INT_MAX . '.0.0.0 [exclusive]';

    public function testEachOperator(): void
    {
        $this->assertSame(['2.5 [inclusive]', '2.5 [inclusive]'], $this->bounds('==', '2.5'));
        $this->assertSame([self::ZERO, '2.5 [exclusive]'], $this->bounds('<', '2.5'));
        $this->assertSame([self::ZERO, '2.5 [inclusive]'], $this->bounds('<=', '2.5'));
        $this->assertSame(['2.5 [exclusive]', self::INFINITY], $this->bounds('>', '2.5'));
        $this->assertSame(['2.5 [inclusive]', self::INFINITY], $this->bounds('>=', '2.5'));
        $this->assertSame([self::ZERO, self::INFINITY], $this->bounds('!=', '2.5'));
    }

    public function testBranchesAreUnbounded(): void
    {
        $this->assertSame([self::ZERO, self::INFINITY], $this->bounds('==', 'dev-topic'));
    }

    public function testBoundsAreKept(): void
    {
        $constraint = new Constraint('>', '1.0');
        $this->assertSame($constraint->getLowerBound(), $constraint->getLowerBound());
    }

    private function bounds(string $operator, string $version): array
    {
        $constraint = new Constraint($operator, $version);
        return [(string) $constraint->getLowerBound(), (string) $constraint->getUpperBound()];
    }
}
