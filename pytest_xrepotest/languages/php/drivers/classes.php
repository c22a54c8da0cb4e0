<?php

// Our classes use no autoloader, since a test may inspect or replace the autoloaders.

declare(strict_types=1);

require_once __DIR__ . '/src/Answer.php';
require_once __DIR__ . '/src/Coverage.php';
require_once __DIR__ . '/src/FileWrapper.php';
require_once __DIR__ . '/src/FocalFile.php';
require_once __DIR__ . '/src/Job.php';
require_once __DIR__ . '/src/Probe.php';
require_once __DIR__ . '/src/Runner.php';
require_once __DIR__ . '/src/State.php';
require_once __DIR__ . '/src/Tally.php';
