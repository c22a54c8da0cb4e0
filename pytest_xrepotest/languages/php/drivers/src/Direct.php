<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\IncompleteTest;
use PHPUnit\Framework\SkippedTest;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestStatus\TestStatus;
use PHPUnit\Framework\TestSuite;
use PHPUnit\Runner\Version;
use PHPUnit\TextUI\Configuration\Registry;

/**
 * Calls plain tests directly, since PHPUnit's events take much of a trial's time. It starts where PHPUnit is about to
 * prepare the first test, and so has PHPUnit's error handler.
 */
final class Direct
{
    private const IDLE_ATTRIBUTES = '/^PHPUnit\\\\Framework\\\\Attributes\\\\(Test|TestDox|Group|Covers\w+|Uses\w+)$/';
    private const ACTIVE_ANNOTATIONS = '/@(?!(test|testdox|group|covers\w*|uses|param|return|var|throws)\b)/';
    /** The properties of a test case that ask for no more than is done here. */
    private const HANDLED = '/\0(expectedException\w*|mockObjects|status|numberOfAssertionsPerformed|doesNotPerformAssertions)$/';

    /** @var list<TestCase> */
    private array $tests;
    private array $surroundings;

    public function __construct(TestSuite $root)
    {
        $this->tests = \array_merge(...\array_map(static fn (TestSuite $each) => $each->tests(), $root->tests()));
    }

    /** @param list<\ReflectionClass> $classes `Inert` must have allowed to collect them. */
    public static function suits(array $classes): bool
    {
        // From version 13 on, what a test asks for no longer shows in its own properties.
        if (!\in_array((int) Version::series(), [10, 11, 12], true) || Job::current()->failsOn) {
            return false;
        }
        $settings = Registry::get();
        if ($settings->backupGlobals() || $settings->backupStaticProperties() || $settings->enforceTimeLimit() || $settings->processIsolation()) {
            return false;
        }
        foreach ($classes as $class) {
            $own = \array_filter($class->getMethods(), static fn ($method) => $method->class === $class->name);
            if (\preg_grep('/(Before|After)Class$/i', \array_column($own, 'name')) || !self::isUnmarked($class, ...$own)) {
                return false;
            }
        }
        return true;
    }

    /** In the driver. */
    public function prepare(): void
    {
        \ob_start();
        $this->surroundings = self::surroundings();
    }

    /** Reports the first failure to the tally. Returns false if a test did what PHPUnit would have to act on. */
    public function run(Tally $tally): bool
    {
        $call = \Closure::bind(static function (TestCase $test): void {
            $test->setUp();
            $test->runTest();
            $test->verifyMockObjects();
            $test->status = TestStatus::success();
            $test->tearDown();
        }, null, TestCase::class);
        foreach ($this->tests as $test) {
            [$before, $error] = [(array) $test, null];
            \error_clear_last();
            \clearstatcache();
            try {
                $call($test);
            } catch (\Throwable $error) {
            }
            $isLeft = $error instanceof SkippedTest || $error instanceof IncompleteTest;
            if ($isLeft || $tally->triggeredError || self::asksForMore($test, $before)) {
                return false;
            }
            if ($error) {
                $tally->fail($error instanceof AssertionFailedError || $error instanceof \AssertionError ? 'assertion' : 'crash');
            }
            if (self::surroundings() !== $this->surroundings) {
                return false;
            }
        }
        return true;
    }

    private static function isUnmarked(\ReflectionClass|\ReflectionMethod ...$members): bool
    {
        foreach ($members as $member) {
            $names = \array_map(static fn ($each) => $each->getName(), $member->getAttributes());
            if (\preg_grep(self::IDLE_ATTRIBUTES, $names, \PREG_GREP_INVERT) || \preg_match(self::ACTIVE_ANNOTATIONS, (string) $member->getDocComment())) {
                return false;
            }
        }
        return true;
    }

    /** Such as to check its output. */
    private static function asksForMore(TestCase $test, array $before): bool
    {
        foreach ((array) $test as $name => $value) {
            if ($value !== ($before[$name] ?? null) && \str_starts_with($name, "\0" . TestCase::class . "\0") && !\preg_match(self::HANDLED, $name)) {
                return true;
            }
        }
        return false;
    }

    /** What PHPUnit puts back after each test. */
    private static function surroundings(): array
    {
        $handlers = [\set_error_handler(null), \set_exception_handler(null)];
        \restore_error_handler();
        \restore_exception_handler();
        return [\getcwd(), \ob_get_level(), \error_reporting(), \libxml_get_last_error(), ...$handlers];
    }
}
