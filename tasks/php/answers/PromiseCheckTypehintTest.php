<?php

declare(strict_types=1);

use PHPUnit\Framework\TestCase;

use function React\Promise\_checkTypehint;

final class PromiseCheckTypehintTest extends TestCase
{
    public function testCallbacksWithoutATypeTakeAnything(): void
    {
        $this->assertTrue(_checkTypehint(fn () => null, new \Error()));
        $this->assertTrue(_checkTypehint(fn ($reason) => null, new \Error()));
    }

    public function testSingleTypesAndUnions(): void
    {
        $this->assertTrue(_checkTypehint(fn (\LogicException $e) => null, new \DomainException()));
        $this->assertFalse(_checkTypehint(fn (\Error $e) => null, new \DomainException()));
        $this->assertFalse(_checkTypehint(fn (int $e) => null, new \DomainException()));
        $this->assertTrue(_checkTypehint(fn (\Error|\Exception $e) => null, new \DomainException()));
        $this->assertFalse(_checkTypehint(fn (\Error|\RuntimeException $e) => null, new \DomainException()));
    }

    public function testIntersections(): void
    {
        $this->assertTrue(_checkTypehint(fn (\Error&\Stringable $e) => null, new \Error()));
        $this->assertFalse(_checkTypehint(fn (\Error&\Countable $e) => null, new \Error()));
        $this->assertTrue(_checkTypehint(fn ((\Error&\Stringable)|\Exception $e) => null, new \Error()));
        $this->assertFalse(_checkTypehint(fn ((\Countable&\Error)|\Exception $e) => null, new \Error()));
    }

    public function testMethodsAndInvokableObjects(): void
    {
        $handler = new class () {
            public function __invoke(\Error $error): void
            {
            }

            public function handle(\Exception $exception): void
            {
            }
        };
        $this->assertTrue(_checkTypehint($handler, new \Error()));
        $this->assertFalse(_checkTypehint([$handler, 'handle'], new \Error()));
    }
}
