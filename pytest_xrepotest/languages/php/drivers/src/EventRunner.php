<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Event;
use PHPUnit\Framework\TestSuite;
use PHPUnit\TextUI\Application;

/** Runs an answer with PHPUnit 10 and later. */
final class EventRunner extends Runner implements Event\Tracer\Tracer
{
    private const SHOWN_IF_FATAL = ['Deprecation' => 'deprecations', 'Notice' => 'notices'];

    private \Closure $fill;

    public function run(\Closure $fill, bool $quiet = false): int
    {
        $this->fill = $fill;
        Event\Facade::instance()->registerTracer($this);
        $shown = ['Warning' => 'warnings', 'Skipped' => 'skipped', 'Incomplete' => 'incomplete'];
        $shown += array_intersect_key(self::SHOWN_IF_FATAL, array_flip(Job::current()->failsOn));
        $output = $quiet ? ['--no-output'] : preg_filter('/^/', '--display-', array_values($shown));
        $status = (new Application())->run(self::arguments(...$output));
        // The settings can fail a run in which every test passed, as for a risky one.
        if ($status !== 0 && Job::current()->obeysStatus && $this->tally->passed && !$this->tally->failed) {
            echo "PHPUnit fails this run with status $status.\n";
            $this->tally->passed--;
            $this->tally->fail('crash');
        }
        return $status;
    }

    public function rehearse(\ReflectionClass $class): void
    {
        $suite = TestSuite::empty('rehearsal');
        $suite->addTestSuite($class);
        $suite->run();
    }

    public function trace(Event\Event $event): void
    {
        match ($event::class) {
            Event\TestRunner\Started::class => $this->replaceTests(),
            Event\Test\Passed::class => $this->tally->passed++,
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

    /** No event carries the suite itself, but the runner that has just started holds it as an argument. */
    private function replaceTests(): void
    {
        foreach (array_merge(...array_column(debug_backtrace(), 'args')) as $argument) {
            if ($argument instanceof TestSuite) {
                $argument->setTests([]);
                try {
                    ($this->fill)($argument);
                } catch (\Throwable $error) {
                    // PHPUnit would make a mere warning of what a tracer throws.
                    echo $error::class, ': ', $error->getMessage(), "\n";
                    $this->tally->fail('crash');
                }
                return;
            }
        }
    }
}
