<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Event;
use PHPUnit\Framework\Assert;
use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Metadata\Api\HookMethods;
use PHPUnit\TextUI\Application;

/** Runs an answer with PHPUnit 10 and later. */
final class EventRunner extends Runner implements Event\Tracer\Tracer
{
    private const SHOWN_IF_FATAL = ['Deprecation' => 'deprecations', 'Notice' => 'notices'];

    private \Closure $fill;
    /** @var array<string, \Closure> What is done as the first of these classes starts. */
    private array $waiting = [];
    private ?\Closure $beforePreparing = null;

    protected function start(\Closure $fill, bool $quiet): int
    {
        $this->fill = $fill;
        Event\Facade::instance()->registerTracer($this);
        $shown = ['Warning' => 'warnings', 'Skipped' => 'skipped', 'Incomplete' => 'incomplete'];
        $shown += \array_intersect_key(self::SHOWN_IF_FATAL, \array_flip(Job::current()->failsOn));
        $output = $quiet ? ['--no-output'] : \preg_filter('/^/', '--display-', \array_values($shown));
        return (new Application())->run(self::arguments(...$output));
    }

    protected function runAlone(TestCase $test): void
    {
        $test->run();
    }

    public function beforeFirstOf(array $classes, \Closure $action): void
    {
        $this->waiting = \array_fill_keys(\array_column($classes, 'name'), $action);
    }

    /** Calls the action when PHPUnit has entered its next test, and has yet to run any hook of that test. */
    public function withinNextTest(\Closure $action): void
    {
        $this->beforePreparing = $action;
    }

    public function rehearseFailure(): void
    {
        try {
            Assert::assertSame('expected', 'actual');
        } catch (AssertionFailedError $error) {
            Event\Code\ThrowableBuilder::from($error);
            Event\Code\ComparisonFailureBuilder::from($error);
        }
    }

    public function findHooks(\ReflectionClass $class): void
    {
        // From PHPUnit 13 on, the class needs more to be made.
        if (\method_exists(HookMethods::class, 'hookMethods') && !\method_exists(HookMethods::class, '__construct')) {
            (new HookMethods())->hookMethods($class->name);
        }
    }

    public function trace(Event\Event $event): void
    {
        match ($event::class) {
            Event\TestRunner\Started::class => $this->replaceTests(),
            Event\TestSuite\Started::class => $this->starting($event->testSuite()->name()),
            Event\Test\PreparationStarted::class => $this->beforePreparing && $this->reportingErrors($this->beforePreparing),
            Event\Test\ErrorTriggered::class => $this->tally->triggeredError = true,
            Event\Test\Passed::class => $this->tally->passed++,
            Event\Test\Finished::class => $this->tally->assertions += $event->numberOfAssertionsPerformed(),
            Event\Test\Skipped::class,
            Event\Test\MarkedIncomplete::class,
            Event\TestSuite\Skipped::class => $this->tally->skipped++,
            Event\Test\Failed::class,
            Event\Test\BeforeFirstTestMethodFailed::class,
            Event\Test\AfterLastTestMethodFailed::class => $this->tally->fail('assertion'),
            Event\Test\Errored::class,
            Event\Test\BeforeFirstTestMethodErrored::class,
            Event\Test\AfterLastTestMethodErrored::class,
            // A data provider that is missing or throws.
            Event\Test\PhpunitErrorTriggered::class => $this->tally->fail('crash'),
            default => null,
        };
    }

    private function countIsolated(TestSuite $suite): void
    {
        foreach ($suite->tests() as $test) {
            $test instanceof TestSuite && $this->countIsolated($test);
            $this->tally->isolated += (int) ($test instanceof TestCase && self::isIsolated($test));
        }
    }

    /** No event carries the suite itself, but the runner that has just started holds it as an argument. */
    private function replaceTests(): void
    {
        foreach (\array_merge(...\array_column(\debug_backtrace(), 'args')) as $argument) {
            if ($argument instanceof TestSuite) {
                $argument->setTests([]);
                $this->reportingErrors(function () use ($argument): void {
                    ($this->fill)($argument);
                    $this->countIsolated($argument);
                });
                return;
            }
        }
    }

    private function starting(string $suite): void
    {
        if ($action = $this->waiting[$suite] ?? null) {
            $this->waiting = [];
            $this->reportingErrors($action);
        }
    }

    /** PHPUnit would make a mere warning of what a tracer throws. */
    private function reportingErrors(\Closure $action): void
    {
        try {
            $action();
        } catch (\Throwable $error) {
            echo $error::class, ': ', $error->getMessage(), "\n";
            $this->tally->fail('crash');
        }
    }
}
