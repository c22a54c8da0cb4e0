<?php

declare(strict_types=1);

use PHPUnit\Framework\TestCase;
use React\Promise\PromiseInterface;

use function React\Promise\resolve;

final class PromiseResolveTest extends TestCase
{
    public function testValuesAreWrapped(): void
    {
        $plain = new \stdClass();
        $this->assertSame(5, $this->outcome(resolve(5)));
        $this->assertSame($plain, $this->outcome(resolve($plain)));
    }

    public function testPromisesPassThrough(): void
    {
        $promise = resolve('done');
        $this->assertSame($promise, resolve($promise));
    }

    public function testAThenableIsFollowed(): void
    {
        $thenable = new class () {
            public function then(callable $fulfil): void
            {
                $fulfil('followed');
            }
        };
        $this->assertSame('followed', $this->outcome(resolve($thenable)));
    }

    public function testCancellingReachesTheThenable(): void
    {
        $thenable = new class () {
            public int $cancelled = 0;

            public function then(): void
            {
            }

            public function cancel(): void
            {
                $this->cancelled++;
            }
        };
        resolve($thenable)->cancel();
        $this->assertSame(1, $thenable->cancelled);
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
