<?php

// Runs PHPUnit with the given arguments, and reports the status of each test and the lines that it ran.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';
require_once __DIR__ . '/src/Trace.php';

Job::current()->assign(getenv('XREPOTEST_JOB'))->loadFramework();
Job::current()->loadProject();
define('PHPUNIT_COMPOSER_INSTALL', __DIR__ . '/trace-isolated.php');
Runner::hideDrivers();
if (Runner::hasEvents()) {
    require_once __DIR__ . '/src/EventTrace.php';
    \PHPUnit\Event\Facade::instance()->registerTracer(new EventTrace(Job::current()));
    exit((new \PHPUnit\TextUI\Application())->run($argv));
}
require_once __DIR__ . '/src/ListenerCommand.php';
require_once __DIR__ . '/src/ListenerTrace.php';
exit((new ListenerCommand(new ListenerTrace(Job::current())))->run($argv));
