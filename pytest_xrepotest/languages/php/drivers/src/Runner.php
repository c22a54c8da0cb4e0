<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Util\ExcludeList;

/** Runs tests with whichever PHPUnit is loaded. */
abstract class Runner
{
    /** The harness cuts what stands between two of these from the log. */
    private const HIDDEN = "\0hidden\0";

    final public function __construct(protected Tally $tally)
    {
    }

    public static function create(Tally $tally): self
    {
        \defined('PHPUNIT_COMPOSER_INSTALL') || \define('PHPUNIT_COMPOSER_INSTALL', \dirname(__DIR__) . '/isolated.php');
        self::hideDrivers();
        return new (self::load())($tally);
    }

    /** Returns the class that suits this PHPUnit. */
    public static function load(): string
    {
        $name = self::hasEvents() ? 'EventRunner' : 'ListenerRunner';
        require_once __DIR__ . "/$name.php";
        require_once __DIR__ . '/Canary.php';
        return __NAMESPACE__ . "\\$name";
    }

    /** PHPUnit 10 replaced listeners with events. */
    public static function hasEvents(): bool
    {
        return \interface_exists(\PHPUnit\Event\Tracer\Tracer::class);
    }

    /** Keeps the drivers out of stack traces, and out of the files that an isolated test's process loads again. */
    public static function hideDrivers(): void
    {
        if (\method_exists(ExcludeList::class, 'addDirectory')) {
            ExcludeList::addDirectory(\dirname(__DIR__));
        }
    }

    /**
     * @param \Closure(TestSuite): void $fill Adds the tests, once PHPUnit has started.
     * @return int PHPUnit's exit status.
     */
    final public function run(\Closure $fill, bool $quiet = false): int
    {
        [$tally, $obeysStatus] = [$this->tally, Job::current()->obeysStatus];
        $status = $this->start($fill, $quiet);
        // The settings can fail a run in which every test passed, as for a risky one. And a test can change our tally.
        if ($status !== 0 && $obeysStatus && $tally->passed && !$tally->failed) {
            echo "PHPUnit fails this run with status $status.\n";
            $tally->passed--;
            $tally->fail('crash');
        }
        return $status;
    }

    /** Runs a test that fails, once PHPUnit has printed its results and settled its status. */
    final public function reportsCanary(Tally $tally): bool
    {
        [$failed, $coverage, $state] = [$tally->failed, Job::current()->coverage, State::get()];
        // PHPUnit itself may call the focal function as it reports.
        Coverage::pause($coverage);
        [$awaitsEntry, $state->awaitsEntry] = [$state->awaitsEntry, false];
        @\file_put_contents('php://stdout', self::HIDDEN);
        try {
            $this->runAlone(new Canary('testFailure'));
        } catch (\Throwable) {
            // The project's own listeners expect no test by now. Ours has heard of it before them.
        }
        @\file_put_contents('php://stdout', self::HIDDEN);
        $state->awaitsEntry = $awaitsEntry;
        Coverage::start($coverage);
        return $tally->failed > $failed;
    }

    /**
     * Calls the action as late as it can, but before PHPUnit runs any code of these test classes.
     *
     * @param list<\ReflectionClass> $classes
     */
    public function beforeFirstOf(array $classes, \Closure $action): void
    {
        $action();
    }

    /** Takes PHP through the code that describes a failure, and reports none. */
    public function rehearseFailure(): void
    {
    }

    /** PHPUnit remembers them, so that no trial has to look. */
    abstract public function findHooks(\ReflectionClass $class): void;

    abstract protected function start(\Closure $fill, bool $quiet): int;

    abstract protected function runAlone(TestCase $test): void;

    protected static function isIsolated(TestCase $test): bool
    {
        $read = fn (): bool => ($this->runTestInSeparateProcess ?? false) || ($this->runClassInSeparateProcess ?? false);
        return \Closure::bind($read, $test, TestCase::class)();
    }

    /** @return list<string> */
    protected static function arguments(string ...$options): array
    {
        $settings = Job::current()->settings;
        return [
            'phpunit',
            $settings === null ? '--no-configuration' : "--configuration=$settings",
            '--do-not-cache-result',
            ...$options,
            __DIR__ . '/Placeholder.php',
        ];
    }
}
