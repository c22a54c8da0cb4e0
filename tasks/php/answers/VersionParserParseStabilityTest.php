<?php

declare(strict_types=1);

use Composer\Semver\VersionParser;
use PHPUnit\Framework\TestCase;

final class VersionParserParseStabilityTest extends TestCase
{
    public function testDevelopmentVersions(): void
    {
        $this->assertSame('dev', VersionParser::parseStability('dev-feature'));
        $this->assertSame('dev', VersionParser::parseStability('2.1.x-dev'));
        $this->assertSame('dev', VersionParser::parseStability('2.1-dev#abc123'));
        $this->assertSame('dev', VersionParser::parseStability('2.1.0dev'));
        $this->assertSame('dev', VersionParser::parseStability('2.1-beta3.dev'));
    }

    public function testPreReleases(): void
    {
        $this->assertSame('beta', VersionParser::parseStability('4.0-beta2'));
        $this->assertSame('beta', VersionParser::parseStability('4.0b2'));
        $this->assertSame('alpha', VersionParser::parseStability('4.0-ALPHA'));
        $this->assertSame('alpha', VersionParser::parseStability('4.0a7'));
        $this->assertSame('RC', VersionParser::parseStability('4.0-RC1'));
        $this->assertSame('RC', VersionParser::parseStability('4.0-rc1+build9'));
    }

    public function testEverythingElseIsStable(): void
    {
        $this->assertSame('stable', VersionParser::parseStability('4.0.1'));
        $this->assertSame('stable', VersionParser::parseStability('4.0.1-patch2'));
        $this->assertSame('stable', VersionParser::parseStability('4.0.1#beta'));
    }
}
