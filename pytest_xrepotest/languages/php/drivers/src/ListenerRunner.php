<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestListenerDefaultImplementation;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Framework\WarningTestCase;
use PHPUnit\TextUI\TestRunner;

/** Runs an answer with PHPUnit 9. */
final class ListenerRunner extends Runner implements TestListener
{
    use TestListenerDefaultImplementation;

    private bool $passing = false;

    public function run(\Closure $fill, bool $quiet = false): void
    {
        $suite = new TestSuite();
        $fill($suite);
        $options = ['listeners' => [$this], 'extensions' => [], 'cacheResult' => false, 'verbose' => !$quiet];
        (new TestRunner())->run($suite, $options, [], false);
    }

    public function rehearse(\ReflectionClass $class): void
    {
        (new TestSuite($class))->run();
    }

    public function startTest(Test $test): void
    {
        // PHPUnit makes up such a test to carry a warning.
        $this->passing = !$test instanceof WarningTestCase;
    }

    public function addError(Test $test, \Throwable $t, float $time): void
    {
        $this->passing = false;
        $this->tally->fail('crash');
    }

    public function addFailure(Test $test, AssertionFailedError $e, float $time): void
    {
        $this->passing = false;
        $this->tally->fail('assertion');
    }

    public function addIncompleteTest(Test $test, \Throwable $t, float $time): void
    {
        $this->addSkippedTest($test, $t, $time);
    }

    public function addSkippedTest(Test $test, \Throwable $t, float $time): void
    {
        $this->passing = false;
        $this->tally->skipped++;
    }

    public function endTest(Test $test, float $time): void
    {
        $this->tally->passed += (int) $this->passing;
        $this->passing = false;
    }
}
