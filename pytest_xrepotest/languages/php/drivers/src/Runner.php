<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestSuite;
use PHPUnit\Util\ExcludeList;

/** Runs tests with whichever PHPUnit is loaded. */
abstract class Runner
{
    final public function __construct(protected Tally $tally)
    {
    }

    public static function create(Tally $tally): self
    {
        defined('PHPUNIT_COMPOSER_INSTALL') || define('PHPUNIT_COMPOSER_INSTALL', dirname(__DIR__) . '/isolated.php');
        self::hideDrivers();
        $name = self::hasEvents() ? 'EventRunner' : 'ListenerRunner';
        require_once __DIR__ . "/$name.php";
        return new (__NAMESPACE__ . "\\$name")($tally);
    }

    /** PHPUnit 10 replaced listeners with events. */
    public static function hasEvents(): bool
    {
        return interface_exists(\PHPUnit\Event\Tracer\Tracer::class);
    }

    /** Keeps the drivers out of stack traces, and out of the files that an isolated test's process loads again. */
    public static function hideDrivers(): void
    {
        if (method_exists(ExcludeList::class, 'addDirectory')) {
            ExcludeList::addDirectory(dirname(__DIR__));
        }
    }

    /**
     * @param \Closure(TestSuite): void $fill Adds the tests, once PHPUnit has started.
     * @return int PHPUnit's exit status.
     */
    abstract public function run(\Closure $fill, bool $quiet = false): int;

    /** Runs a test class from within `$fill`, only so that PHP has been through PHPUnit's code once. */
    abstract public function rehearse(\ReflectionClass $class): void;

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
