<?php

// Runs the answer against each mutant in the file named by the first argument, and reports their outcomes.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';
require_once __DIR__ . '/src/Child.php';
require_once __DIR__ . '/src/Scratch.php';
require_once __DIR__ . '/src/Mutants.php';

(new Mutants(Job::current(), json_decode(file_get_contents($argv[1]), true)))->run();
