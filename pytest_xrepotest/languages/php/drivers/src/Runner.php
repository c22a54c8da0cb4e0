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
        if (method_exists(ExcludeList::class, 'addDirectory')) {
            ExcludeList::addDirectory(dirname(__DIR__));
        }
        // PHPUnit 10 replaced listeners with events.
        $name = interface_exists(\PHPUnit\Event\Tracer\Tracer::class) ? 'EventRunner' : 'ListenerRunner';
        require_once __DIR__ . "/$name.php";
        return new (__NAMESPACE__ . "\\$name")($tally);
    }

    /** @param \Closure(TestSuite): void $fill Adds the tests, once PHPUnit has started. */
    abstract public function run(\Closure $fill, bool $quiet = false): void;

    /** Runs a test class from within `$fill`, only so that PHP has been through PHPUnit's code once. */
    abstract public function rehearse(\ReflectionClass $class): void;
}
