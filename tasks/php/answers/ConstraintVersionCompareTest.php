<?php

declare(strict_types=1);

use Composer\Semver\Constraint\Constraint;
use PHPUnit\Framework\TestCase;

final class ConstraintVersionCompareTest extends TestCase
{
    public function testNumbers(): void
    {
        $this->assertTrue($this->compare('1.9', '1.10', '<'));
        $this->assertFalse($this->compare('1.9', '1.10', '>='));
        $this->assertTrue($this->compare('1.9', '1.10', '!='));
    }

    public function testTwoBranches(): void
    {
        $this->assertTrue($this->compare('dev-a', 'dev-a', '=='));
        $this->assertFalse($this->compare('dev-a', 'dev-b', '=='));
        $this->assertFalse($this->compare('dev-a', 'dev-a', '>=', true));
        $this->assertTrue($this->compare('dev-a', 'dev-b', '!='));
        $this->assertFalse($this->compare('dev-a', 'dev-a', '!='));
    }

    public function testABranchAndANumber(): void
    {
        $this->assertTrue($this->compare('dev-a', '1.0', '!='));
        $this->assertTrue($this->compare('1.0', 'dev-a', '!='));
        $this->assertFalse($this->compare('dev-a', '1.0', '<'));
        $this->assertFalse($this->compare('1.0', 'dev-a', '>'));
        $this->assertTrue($this->compare('dev-a', '1.0', '<', true));
    }

    public function testUnknownOperator(): void
    {
        $this->expectException(\InvalidArgumentException::class);
        $this->expectExceptionMessage('Invalid operator "~"');
        $this->compare('1.0', '1.0', '~');
    }

    private function compare(string $a, string $b, string $operator, bool $branches = false): bool
    {
        return (new Constraint('==', '1.0'))->versionCompare($a, $b, $operator, $branches);
    }
}
