<?php

// Writes what this PHP offers to toolchain.json, and adds the extensions that we need to the settings in ini/.

declare(strict_types=1);

namespace XRepoTest;

function installed(string $extension): bool
{
    return is_file(ini_get('extension_dir') . "/$extension." . PHP_SHLIB_SUFFIX);
}

/** The file that loads the PHPUnit on the PATH: a system package's, a global Composer's or a PHAR. */
function systemFramework(string $program): ?string
{
    if ($program === '' || !($program = realpath($program))) {
        return null;
    }
    if (filesize($program) > 1000000) {
        return $program;
    }
    $folder = dirname($program);
    $places = ["$folder/../share/php/PHPUnit/Autoload.php", "$folder/../autoload.php", "$folder/../../autoload.php"];
    foreach ($places as $place) {
        if (is_file($place)) {
            return realpath($place);
        }
    }
    return null;
}

$settings = [];
$coverage = null;
$directives = ['pcov' => 'extension', 'xdebug' => 'zend_extension'];
// The two do not work together, so one that is loaded comes first.
foreach (array_filter($directives, 'extension_loaded', ARRAY_FILTER_USE_KEY) + $directives as $extension => $directive) {
    if ($coverage === null && (extension_loaded($extension) || installed($extension))) {
        $coverage = $extension;
        $settings[] = extension_loaded($extension) ? '' : "$directive = $extension";
    }
}
file_put_contents(__DIR__ . '/ini/extensions.ini', implode("\n", $settings) . "\n");

file_put_contents(__DIR__ . '/toolchain.json', json_encode([
    'version' => PHP_VERSION_ID,
    'coverage' => $coverage,
    'extensions' => array_map('strtolower', get_loaded_extensions()),
    'forks' => !array_filter(['pcntl_fork', 'pcntl_sigtimedwait', 'posix_kill', 'posix_setuid'], fn ($name) => !function_exists($name)),
    'framework' => systemFramework($argv[1]),
    'ini_folders' => (string) getenv('PHP_INI_SCAN_DIR'),
]));
