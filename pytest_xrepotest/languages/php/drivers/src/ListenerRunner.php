<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestListenerDefaultImplementation;
use PHPUnit\Framework\TestResult;
use PHPUnit\Framework\Warning;
use PHPUnit\Framework\WarningTestCase;

require_once __DIR__ . '/ListenerCommand.php';

/** Runs an answer with PHPUnit 8 or 9. */
final class ListenerRunner extends Runner implements TestListener
{
    use TestListenerDefaultImplementation;

    private bool $passing = false;
    private ?TestResult $result = null;

    protected function start(\Closure $fill, bool $quiet): int
    {
        $status = (new ListenerCommand($this, $fill))->run(self::arguments(...($quiet ? [] : ['--verbose'])), false);
        // That status counts a warning as a failure, whatever the settings say.
        return $this->result?->wasSuccessfulIgnoringWarnings() ? 0 : $status;
    }

    protected function runAlone(TestCase $test): void
    {
        // Where every test was skipped before it began, none has shown the result to us.
        $result = $this->result ?? new TestResult();
        $this->result ?? $result->addListener($this);
        $test->run($result);
    }

    public function findHooks(\ReflectionClass $class): void
    {
        \PHPUnit\Util\Test::getHookMethods($class->name);
    }

    public function startTest(Test $test): void
    {
        // PHPUnit makes up such a test to carry a warning.
        $this->passing = !$test instanceof WarningTestCase;
        if ($test instanceof TestCase) {
            $this->result ??= $test->getTestResultObject();
            $this->tally->isolated += (int) self::isIsolated($test);
        }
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
        $this->tally->assertions += $test instanceof TestCase ? $test->getNumAssertions() : 0;
        $this->tally->passed += (int) $this->passing;
        $this->passing = false;
    }

    /** These versions apply such a setting only as they end the process. */
    private function failsOn(string $issue): bool
    {
        if (!\in_array($issue, Job::current()->failsOn, true)) {
            return false;
        }
        $this->passing = false;
        $this->tally->fail('crash');
        return true;
    }
}
