<?php

declare(strict_types=1);

use PHPUnit\Framework\TestCase;
use React\Promise\Deferred;
use React\Promise\Exception\CompositeException;
use React\Promise\Exception\LengthException;
use React\Promise\PromiseInterface;

use function React\Promise\any;
use function React\Promise\reject;

final class PromiseAnyTest extends TestCase
{
    public function testTheFirstValueWinsAndStopsAGenerator(): void
    {
        $inputs = (function () {
            yield reject(new \RuntimeException());
            yield 'first';
            yield 'second';
        })();
        $this->assertSame('first', $this->outcome(any($inputs)));
        $this->assertSame(1, $inputs->key());
    }

    public function testNoInput(): void
    {
        $this->assertInstanceOf(LengthException::class, $this->outcome(any([])));
    }

    public function testAllRejectedAtOnce(): void
    {
        $error = new \RuntimeException();
        $failure = $this->outcome(any(['only' => reject($error)]));
        $this->assertInstanceOf(CompositeException::class, $failure);
        $this->assertSame(['only' => $error], $failure->getThrowables());
    }

    public function testAllRejectedLater(): void
    {
        [$early, $late] = [new \RuntimeException(), new \LogicException()];
        $deferred = new Deferred();
        $promise = any([reject($early), $deferred->promise()]);
        $this->assertSame('pending', $this->outcome($promise));
        $deferred->reject($late);
        $this->assertSame([$early, $late], $this->outcome($promise)->getThrowables());
        $this->assertSame('All promises rejected.', $this->outcome($promise)->getMessage());
    }

    private function outcome(PromiseInterface $promise): mixed
    {
        $outcome = 'pending';
        $keep = function ($result) use (&$outcome): void {
            $outcome = $result;
        };
        $promise->then($keep, $keep);
        return $outcome;
    }
}
