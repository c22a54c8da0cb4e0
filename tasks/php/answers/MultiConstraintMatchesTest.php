<?php

declare(strict_types=1);

use Composer\Semver\Constraint\Constraint;
use Composer\Semver\Constraint\MultiConstraint;
use PHPUnit\Framework\TestCase;

final class MultiConstraintMatchesTest extends TestCase
{
    public function testAllMustMatch(): void
    {
        $between = new MultiConstraint([new Constraint('>', '3'), new Constraint('<', '5')]);
        $this->assertTrue($between->matches(new Constraint('==', '4')));
        $this->assertFalse($between->matches(new Constraint('==', '2')));
        $this->assertFalse($between->matches(new Constraint('==', '6')));
    }

    public function testAnyMayMatch(): void
    {
        $outside = new MultiConstraint([new Constraint('<', '3'), new Constraint('>', '5')], false);
        $this->assertFalse($outside->matches(new Constraint('==', '4')));
        $this->assertTrue($outside->matches(new Constraint('==', '2')));
        $this->assertTrue($outside->matches(new Constraint('==', '6')));
    }

    public function testARangeAgainstAlternatives(): void
    {
        $between = new MultiConstraint([new Constraint('>', '3'), new Constraint('<', '5')]);
        $apart = new MultiConstraint([new Constraint('<', '3'), new Constraint('>', '5')], false);
        $overlapping = new MultiConstraint([new Constraint('<', '4'), new Constraint('>', '9')], false);
        $this->assertFalse($between->matches($apart));
        $this->assertTrue($between->matches($overlapping));
    }
}
