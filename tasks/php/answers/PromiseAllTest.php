<?php

declare(strict_types=1);

use PHPUnit\Framework\TestCase;
use React\Promise\Deferred;
use React\Promise\PromiseInterface;

use function React\Promise\all;
use function React\Promise\reject;
use function React\Promise\resolve;

final class PromiseAllTest extends TestCase
{
    public function testReadyValues(): void
    {
        $this->assertSame([], $this->outcome(all([])));
        $this->assertSame(['a' => 1, 'b' => 2], $this->outcome(all(['a' => 1, 'b' => resolve(2)])));
    }

    public function testWaitsForTheLastAndKeepsTheOrder(): void
    {
        $late = new Deferred();
        $both = all([$late->promise(), 'early']);
        $this->assertSame('pending', $this->outcome($both));
        $late->resolve('late');
        $this->assertSame(['late', 'early'], $this->outcome($both));
    }

    public function testARejectionStopsAGenerator(): void
    {
        $error = new \RuntimeException();
        $inputs = (function () use ($error) {
            yield 1;
            yield reject($error);
            yield 3;
        })();
        $this->assertSame($error, $this->outcome(all($inputs)));
        $this->assertSame(1, $inputs->key());
    }

    public function testCancellingReachesTheInputs(): void
    {
        $error = new \RuntimeException('cancelled');
        $promise = all([(new Deferred(fn () => throw $error))->promise()]);
        $promise->cancel();
        $this->assertSame($error, $this->outcome($promise));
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
