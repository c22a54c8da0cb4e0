<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestListenerDefaultImplementation;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Framework\Warning;
use PHPUnit\Framework\WarningTestCase;

require_once __DIR__ . '/ListenerCommand.php';

/** Runs an answer with PHPUnit 8 or 9. */
final class ListenerRunner extends Runner implements TestListener
{
    use TestListenerDefaultImplementation;

    private bool $passing = false;

    public function run(\Closure $fill, bool $quiet = false): int
    {
        return (new ListenerCommand($this, $fill))->run(self::arguments(...($quiet ? [] : ['--verbose'])), false);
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

    public function addWarning(Test $test, Warning $e, float $time): void
    {
        $this->failsOn('Warning');
    }

    public function addRiskyTest(Test $test, \Throwable $t, float $time): void
    {
        $this->failsOn('Risky');
    }

    public function addIncompleteTest(Test $test, \Throwable $t, float $time): void
    {
        $this->passing = false;
        $this->failsOn('Incomplete') || $this->tally->skipped++;
    }

    public function addSkippedTest(Test $test, \Throwable $t, float $time): void
    {
        $this->passing = false;
        $this->failsOn('Skipped') || $this->tally->skipped++;
    }

    public function endTest(Test $test, float $time): void
    {
        $this->tally->passed += (int) $this->passing;
        $this->passing = false;
    }

    /** These versions apply such a setting only as they end the process. */
    private function failsOn(string $issue): bool
    {
        if (!in_array($issue, Job::current()->failsOn, true)) {
            return false;
        }
        $this->passing = false;
        $this->tally->fail('crash');
        return true;
    }
}
