<?php

// Our classes use no autoloader, since a test may inspect or replace the autoloaders, or declare a class before us.
// They name PHP's functions and constants with a backslash, since a test can declare its own in our namespace.

declare(strict_types=1);

require_once __DIR__ . '/src/Answer.php';
require_once __DIR__ . '/src/Channel.php';
require_once __DIR__ . '/src/ClassFiles.php';
require_once __DIR__ . '/src/Coverage.php';
require_once __DIR__ . '/src/Direct.php';
require_once __DIR__ . '/src/Ending.php';
require_once __DIR__ . '/src/FileWrapper.php';
require_once __DIR__ . '/src/FocalFile.php';
require_once __DIR__ . '/src/Inert.php';
require_once __DIR__ . '/src/Job.php';
require_once __DIR__ . '/src/Judge.php';
require_once __DIR__ . '/src/Mutants.php';
require_once __DIR__ . '/src/Probe.php';
require_once __DIR__ . '/src/Runner.php';
require_once __DIR__ . '/src/SplitClass.php';
require_once __DIR__ . '/src/State.php';
require_once __DIR__ . '/src/Tally.php';
require_once __DIR__ . '/src/Trial.php';
