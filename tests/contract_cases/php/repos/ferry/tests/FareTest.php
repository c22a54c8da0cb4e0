<?php

namespace Ferry\Tests;

use Ferry\Fare;
use PHPUnit\Framework\TestCase;

class FareTest extends TestCase
{
    public function testParties(): void
    {
        $this->assertSame([0, 500, 1300, 335], [
            Fare::each([], false),
            Fare::each([18], false),
            Fare::each([40], true),
            Fare::each([18, 17], false),
        ]);
    }
}
