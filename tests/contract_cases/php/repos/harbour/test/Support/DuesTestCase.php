<?php

namespace Harbour\Test\Support;

use Harbour\Dues;
use PHPUnit\Framework\Attributes\DataProvider;
use PHPUnit\Framework\TestCase;

abstract class DuesTestCase extends TestCase
{
    public static function cargoes(): array
    {
        return [[10, 5], [777, 1554]];
    }

    #[DataProvider('cargoes')]
    public function testCargo(int $tons, int $due): void
    {
        $this->assertFileExists(__DIR__ . '/Ship.php');
        $this->assertSame($due, $this->dues()->of($tons));
    }

    protected function dues(): Dues
    {
        return new Dues();
    }
}
