<?php

declare(strict_types=1);

use Doctrine\Inflector\Inflector;
use Doctrine\Inflector\NoopWordInflector;
use PHPUnit\Framework\TestCase;

final class InflectorSeemsUtf8Test extends TestCase
{
    public function testSequencesOfEachLength(): void
    {
        $inflector = new Inflector(new NoopWordInflector(), new NoopWordInflector());
        $this->assertTrue($inflector->seemsUtf8(''));
        $this->assertTrue($inflector->seemsUtf8("plain\x7F"));
        $this->assertTrue($inflector->seemsUtf8("\xC3\xA9x"));
        $this->assertTrue($inflector->seemsUtf8("\xE2\x82\xACx"));
        $this->assertTrue($inflector->seemsUtf8("\xF0\x9F\x93\x9Ax"));
        $this->assertTrue($inflector->seemsUtf8("\xF8\x88\x80\x80\x80x"));
        $this->assertTrue($inflector->seemsUtf8("\xFC\x84\x80\x80\x80\x80x"));
    }

    public function testBrokenSequences(): void
    {
        $inflector = new Inflector(new NoopWordInflector(), new NoopWordInflector());
        $this->assertFalse($inflector->seemsUtf8("\x80"));
        $this->assertFalse($inflector->seemsUtf8("a\xFF"));
        $this->assertFalse($inflector->seemsUtf8("\xC3"));
        $this->assertFalse($inflector->seemsUtf8("\xC3x"));
        $this->assertFalse($inflector->seemsUtf8("\xE2\x82"));
        $this->assertFalse($inflector->seemsUtf8("\xC3\xA9\xA9"));
        $this->assertFalse($inflector->seemsUtf8("\xFE\x80\x80\x80\x80\x80"));
    }
}
