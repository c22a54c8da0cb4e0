<?php

// PHPUnit loads this first in each process that it starts for an isolated test.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

Job::current()->loadFramework();
Job::current()->begin();
Job::current()->loadProject();
Job::current()->measure();
