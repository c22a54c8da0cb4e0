<?php

declare(strict_types=1);

use Composer\Semver\Constraint\Bound;
use PHPUnit\Framework\TestCase;

final class BoundCompareToTest extends TestCase
{
    public function testDifferentVersions(): void
    {
        [$low, $high] = [new Bound('1.5', true), new Bound('2.0', true)];
        $this->assertTrue($low->compareTo($high, '<'));
        $this->assertFalse($low->compareTo($high, '>'));
        $this->assertTrue($high->compareTo($low, '>'));
        $this->assertFalse($high->compareTo($low, '<'));
    }

    public function testTheSameVersion(): void
    {
        [$closed, $open] = [new Bound('3.0', true), new Bound('3.0', false)];
        $this->assertFalse($closed->compareTo(new Bound('3.0', true), '>'));
        $this->assertTrue($open->compareTo($closed, '>'));
        $this->assertFalse($open->compareTo($closed, '<'));
        $this->assertTrue($closed->compareTo($open, '<'));
        $this->assertFalse($closed->compareTo($open, '>'));
    }

    public function testOtherOperatorsAreRefused(): void
    {
        $this->expectException(\InvalidArgumentException::class);
        Bound::zero()->compareTo(Bound::zero(), '>=');
    }
}
