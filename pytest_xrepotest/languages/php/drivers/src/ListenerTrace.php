<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestListenerDefaultImplementation;

/** Follows PHPUnit 8 and 9. */
final class ListenerTrace extends Trace implements TestListener
{
    use TestListenerDefaultImplementation;

    public function startTest(Test $test): void
    {
        $test instanceof TestCase && $this->start($test::class, $test->getName(false));
    }

    public function addError(Test $test, \Throwable $t, float $time): void
    {
        $this->status = 'failed';
    }

    public function addFailure(Test $test, AssertionFailedError $e, float $time): void
    {
        $this->status = 'failed';
    }

    public function addIncompleteTest(Test $test, \Throwable $t, float $time): void
    {
        $this->status = 'skipped';
    }

    public function addSkippedTest(Test $test, \Throwable $t, float $time): void
    {
        $this->status = 'skipped';
    }

    public function endTest(Test $test, float $time): void
    {
        $this->finish();
    }
}
