<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\Attributes\DataProvider;
use PHPUnit\Framework\ExpectationFailedException;
use PHPUnit\Framework\TestCase;

/** Uses the parts of PHPUnit that most answers use. */
final class WarmUpTest extends TestCase
{
    public static function words(): array
    {
        return ['one' => ['word']];
    }

    /** @dataProvider words */
    #[DataProvider('words')]
    public function testAssertions(string $word): void
    {
        $this->assertSame('word', $word);
        $this->assertEquals([$word], ['word']);
        $this->assertNotSame('', $word);
        $this->assertTrue(true);
        $this->assertFalse(false);
        $this->assertNull(null);
        $this->assertCount(1, [$word]);
        $this->assertIsString($word);
        $this->assertInstanceOf(self::class, $this);
        $this->assertStringContainsString('or', $word);
    }

    public function testException(): void
    {
        $this->expectException(\DomainException::class);
        $this->expectExceptionMessage('expected');
        throw new \DomainException('expected');
    }

    public function testFailure(): void
    {
        $this->expectException(ExpectationFailedException::class);
        $this->assertSame(['this failure is expected'], []);
    }
}

/** Not rehearsed before each batch of mutants: mocks are too slow, and a failure would spoil PHPUnit's status. */
final class FurtherWarmUpTest extends TestCase
{
    public function testFailure(): void
    {
        $this->assertSame(['this failure is expected'], []);
    }

    public function testMock(): void
    {
        $mock = $this->createMock(\Countable::class);
        $mock->expects($this->once())->method('count')->willReturn(2);
        $this->assertSame(2, $mock->count());
    }
}
