<?php

declare(strict_types=1);

use Composer\Semver\VersionParser;
use PHPUnit\Framework\TestCase;

final class VersionParserNormalizeBranchTest extends TestCase
{
    public function testNumericBranchesArePadded(): void
    {
        $parser = new VersionParser();
        $this->assertSame('7.9999999.9999999.9999999-dev', $parser->normalizeBranch('7'));
        $this->assertSame('7.2.9999999.9999999-dev', $parser->normalizeBranch('v7.2.*'));
        $this->assertSame('7.9999999.9999999.9999999-dev', $parser->normalizeBranch(' 7.X '));
        $this->assertSame('7.2.3.4-dev', $parser->normalizeBranch('7.2.3.4'));
    }

    public function testNamedBranchesGetAPrefix(): void
    {
        $parser = new VersionParser();
        $this->assertSame('dev-topic', $parser->normalizeBranch(' topic '));
        $this->assertSame('dev-1.2.3.4.5', $parser->normalizeBranch('1.2.3.4.5'));
    }
}
