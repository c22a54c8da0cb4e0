<?php

// Loads the focal file's classes with no answer present. Fails if the repository cannot.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

Job::current()->loadFramework();
Job::current()->loadProject();
array_map('class_exists', Job::current()->classes);
