<?php

declare(strict_types=1);

use Doctrine\Inflector\Inflector;
use Doctrine\Inflector\NoopWordInflector;
use PHPUnit\Framework\TestCase;

final class InflectorUrlizeTest extends TestCase
{
    public function testWordsAreJoinedByDashes(): void
    {
        $inflector = new Inflector(new NoopWordInflector(), new NoopWordInflector());
        $this->assertSame('night-train-42', $inflector->urlize('Night Train 42'));
        $this->assertSame('creme-brulee-twice', $inflector->urlize('  Crème brûlée, twice!  '));
        $this->assertSame('snake-case-path', $inflector->urlize('snake_case/path'));
        $this->assertSame('x-y', $inflector->urlize('x^y'));
        $this->assertSame('', $inflector->urlize('?!'));
    }
}
