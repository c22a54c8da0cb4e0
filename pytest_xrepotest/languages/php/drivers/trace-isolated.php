<?php

// While tracing, PHPUnit loads this first in each process that it starts for an isolated test.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';
require_once __DIR__ . '/src/Trace.php';

Job::current()->assign(getenv('XREPOTEST_JOB'))->loadFramework();
Job::current()->loadProject();
(new Trace(Job::current()))->followIsolatedTest();
