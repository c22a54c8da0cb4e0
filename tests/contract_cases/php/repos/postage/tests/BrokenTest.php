<?php

namespace Postage\Tests;

class BrokenTest extends \PHPUnit\Framework\TestCase
{
    public function testNeverRight(): void
    {
        $this->assertSame(0, (new \Postage\Parcel(1))->price('europe'));
    }
}
