#!/usr/bin/env php
<?php

// install.php FOLDER...: fills each package's vendor folder, and installs the extensions that it names.

declare(strict_types=1);

use Composer\Semver\Semver;

require 'Composer/Semver/autoload.php';

/** Older ones do not run on PHP 8. */
const OLDEST_PHPUNIT = '8.5.12';
/** The runner looks for it. */
const FAILURE_LOG = '.xrepotest-install.log';
/** Debian's packages that are not named after their extension. */
const BUNDLED = [
    'mysqli' => 'mysql', 'mysqlnd' => 'mysql', 'pdo_mysql' => 'mysql', 'pdo_pgsql' => 'pgsql', 'pdo_odbc' => 'odbc',
    'pdo_sqlite' => 'sqlite3', 'pdo_dblib' => 'sybase', 'pdo_firebird' => 'interbase',
];

final class Project
{
    public array $manifest;
    private ?array $lock;
    /** @var array<string, string> The files that an attempt rewrites, as they were. */
    private array $originals = [];
    private bool $ignoresNewestPhp;
    private bool $standsForAnyVersion = false;
    private string $log = '';

    public function __construct(private string $folder)
    {
        $this->manifest = readJson("$folder/composer.json") ?? [];
        $this->lock = ($this->manifest['config']['lock'] ?? true) ? readJson("$folder/composer.lock") : null;
        // Locked versions leave Composer no choice that a package's upper limit on PHP could guide.
        $this->ignoresNewestPhp = $this->lock !== null;
    }

    public function install(): void
    {
        $wanted = packagesIn($this->manifest['require-dev'] ?? []);
        if (is_file("$this->folder/vendor/autoload.php") || !($wanted || packagesIn($this->manifest['require'] ?? []))) {
            return;
        }
        foreach (glob("$this->folder/composer.{json,lock}", GLOB_BRACE) as $path) {
            $this->originals[$path] = file_get_contents($path);
        }
        $this->notePhpVersion();
        $left = $this->installMostOf($wanted);
        if ($left === null) {
            $this->fallBackOnOuterProject();
        } elseif ($missing = array_keys(array_diff_key($wanted, $left))) {
            $this->notice('went on without these packages of require-dev, which cannot be installed or run: '
                . implode(', ', $missing));
        }
        foreach ($this->originals as $path => $content) {
            file_put_contents($path, $content);
        }
        // The runner makes it anew, since a class map would miss what is added to the sources later.
        run(['rm', '-f', "$this->folder/vendor/autoload.php"]);
    }

    /** @return list<string> Those that the project or one of its packages cannot do without. */
    public function requiredExtensions(): array
    {
        $lists = [$this->manifest['require'] ?? [], $this->manifest['require-dev'] ?? []];
        return extensionsIn(array_merge(...$lists, ...array_column($this->installed(), 'require')));
    }

    /** The part of require-dev that is now installed, or null if not even `require` can be. */
    private function installMostOf(array $wanted): ?array
    {
        $left = $wanted;
        // Composer mostly names the culprits, which saves an attempt for each package.
        while (!($done = $this->attempt($left)) && ($culprits = $this->culprits($left))) {
            $left = array_diff_key($left, $culprits);
        }
        if (!$done) {
            if (!($left && $this->attempt([])) && !$this->attemptDespiteNewestPhp()) {
                return null;
            }
            $left = $this->addOneByOne($wanted);
        }
        $phpunit = array_column($this->installed(), 'version_normalized', 'name')['phpunit/phpunit'] ?? 'dev';
        if (!str_contains($phpunit, 'dev') && version_compare($phpunit, OLDEST_PHPUNIT, '<')) {
            unset($left['phpunit/phpunit']);
            $this->attempt($left);
        }
        return $left;
    }

    private function attemptDespiteNewestPhp(): bool
    {
        if ($this->ignoresNewestPhp || !str_contains($this->log, 'your php version')) {
            return false;
        }
        $this->ignoresNewestPhp = true;
        $this->notice('some of its packages were made for an older PHP than ' . PHP_VERSION);
        return $this->attempt([]);
    }

    private function addOneByOne(array $wanted): array
    {
        // Where two cannot be had together, the framework matters most.
        uksort($wanted, static fn ($one, $other) => ($other === 'phpunit/phpunit') <=> ($one === 'phpunit/phpunit'));
        $left = [];
        $done = true;
        foreach ($wanted as $name => $constraint) {
            if ($done = $this->attempt($left + [$name => $constraint])) {
                $left[$name] = $constraint;
            } elseif (preg_match('~curl error .* https://repo\.packagist\.org/packages\.json~', $this->log)) {
                // Each further attempt would wait for it again.
                $this->manifest['repositories'][] = ['packagist.org' => false];
            }
        }
        $done || $this->attempt($left);
        return $left;
    }

    private function culprits(array $development): array
    {
        preg_match_all('~^\s*- Root composer\.json requires ([\w./-]+).* could not be found~m', $this->log, $found);
        return array_intersect_key($development, array_flip($found[1]));
    }

    /** Runs Composer as if require-dev held just these packages. */
    private function attempt(array $development): bool
    {
        $manifest = ['require-dev' => $development] + $this->manifest;
        unset($manifest['require']['php'], $manifest['autoload-dev']);
        // Composer stops at a plugin that it has not been told about.
        if (is_array($manifest['config']['allow-plugins'] ?? [])) {
            $manifest['config']['allow-plugins']['*'] ??= false;
        }
        if ($this->standsForAnyVersion) {
            $manifest['replace'][$manifest['name']] = '*';
            $manifest['name'] .= '-checkout';
        }
        writeJson("$this->folder/composer.json", withoutEmptyTables($manifest));
        if ($this->lock === null) {
            run(['rm', '-f', "$this->folder/composer.lock"]);
        } else {
            $lock = ['packages-dev' => $this->lockedFor($development)] + $this->lock;
            unset($lock['platform']['php'], $lock['platform-dev']['php']);
            writeJson("$this->folder/composer.lock", $lock);
        }
        if ($this->composer()) {
            return true;
        }
        // A plugin that was left behind would take part in the next attempt.
        run(['rm', '-rf', "$this->folder/vendor"]);
        // PHPUnit itself needs some libraries. With no git history, such a library's own version is unknown.
        $name = $this->manifest['name'] ?? null;
        if ($name && !$this->standsForAnyVersion && str_contains($this->log, " requires $name ")) {
            $this->standsForAnyVersion = true;
            return $this->attempt($development);
        }
        return false;
    }

    private function composer(): bool
    {
        $ignored = ['ext-*', 'lib-*', ...($this->ignoresNewestPhp ? ['php+'] : [])];
        $command = [
            ...['composer', "--working-dir=$this->folder", 'install'],
            ...['--no-scripts', '--no-interaction', '--no-progress', '--no-ansi'],
            ...array_map(static fn (string $each) => "--ignore-platform-req=$each", $ignored),
        ];
        $done = run($command, $this->log);
        if (!$done && preg_match('/git( was|:) not found/', $this->log) && run(['install-packages', 'git'])) {
            return run($command, $this->log);
        }
        return $done;
    }

    /** The locked development packages that these need. */
    private function lockedFor(array $development): array
    {
        $chosen = [];
        do {
            $count = count($chosen);
            foreach ($this->lock['packages-dev'] ?? [] as $package) {
                $names = [$package['name'] => '', ...$package['provide'] ?? [], ...$package['replace'] ?? []];
                if (array_intersect_key(packagesIn($names), $development)) {
                    $chosen[$package['name']] = $package;
                    $development += packagesIn($package['require'] ?? []);
                }
            }
        } while (count($chosen) > $count);
        return array_values($chosen);
    }

    private function installed(): array
    {
        return readJson("$this->folder/vendor/composer/installed.json")['packages'] ?? [];
    }

    /** A part of a repository must not take the rest down with it. */
    private function fallBackOnOuterProject(): void
    {
        $outer = $this;
        do {
            if ($outer->folder === '.') {
                exit(1);
            }
            $outer = new self(dirname($outer->folder));
        } while (!is_file("$outer->folder/vendor/composer/installed.json"));
        $provided = array_column([$outer->manifest, ...$outer->installed()], 'name', 'name');
        if (array_diff_key(packagesIn($this->manifest['require'] ?? []), $provided, $outer->manifest['replace'] ?? [])) {
            file_put_contents("$this->folder/" . FAILURE_LOG, $this->log);
            $this->notice('its packages cannot be installed, so any task in it is unrunnable');
        } else {
            $this->notice('its own packages cannot be installed, so it gets those of the project around it');
        }
    }

    private function notePhpVersion(): void
    {
        $wanted = $this->manifest['require']['php'] ?? '*';
        if (!Semver::satisfies(PHP_VERSION, $wanted)) {
            $this->notice("it asks for PHP $wanted, and gets " . PHP_VERSION);
        }
    }

    private function notice(string $text): void
    {
        echo 'xrepotest: ', $this->folder === '.' ? '' : "$this->folder/", "composer.json: $text\n";
    }
}

function installExtensions(array $required, array $suggested): void
{
    $isMissing = static fn (string $name): bool => !extension_loaded(strtr($name, '-', ' '));
    $missing = array_filter(array_unique([...$required, ...$suggested]), $isMissing);
    // The image has both coverage extensions, and loads neither. They do not work together.
    in_array('xdebug', $required, true) && run(['phpenmod', 'xdebug']);
    if (!($missing = array_diff($missing, ['xdebug', 'pcov']))) {
        return;
    }
    run(['apt-get', '-o', 'Acquire::Retries=5', 'update']);
    $prefix = 'php' . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
    $packages = array_map(static fn (string $name) => "$prefix-" . (BUNDLED[$name] ?? strtr($name, '_', '-')), $missing);
    run(['apt-cache', 'pkgnames', $prefix], $known);
    $packages = array_unique(array_intersect($packages, explode("\n", $known)));
    if ($packages && !run(['install-packages', ...$packages])) {
        array_map(static fn (string $package) => run(['install-packages', $package]), $packages);
    }
    run(['sh', '-c', 'rm -rf /var/lib/apt/lists/*']);
    run(['php', '--modules'], $modules);
    if ($missing = array_diff($missing, explode("\n", strtolower($modules)))) {
        echo 'xrepotest: went on without these PHP extensions, which cannot be installed: ', implode(', ', $missing), "\n";
    }
}

function packagesIn(array $links): array
{
    return array_filter(array_change_key_case($links), static fn ($name) => str_contains("$name", '/'), ARRAY_FILTER_USE_KEY);
}

function extensionsIn(array $links): array
{
    return array_values(preg_filter('/^ext-/', '', array_keys(array_change_key_case($links))));
}

/** PHP would write an empty object as a list, which Composer's schema refuses. */
function withoutEmptyTables(array $table): array
{
    $inner = array_map(static fn ($value) => is_array($value) ? withoutEmptyTables($value) : $value, $table);
    return array_is_list($inner) ? $inner : array_filter($inner, static fn ($value) => $value !== []);
}

function readJson(string $path): ?array
{
    $content = is_file($path) ? json_decode(file_get_contents($path), true) : null;
    return is_array($content) ? $content : null;
}

function writeJson(string $path, array $content): void
{
    file_put_contents($path, json_encode($content, JSON_PRETTY_PRINT | JSON_UNESCAPED_SLASHES));
}

/** Shows each line as it comes, so that a long install has progress to show. */
function run(array $command, ?string &$output = null): bool
{
    $process = proc_open($command, [1 => ['pipe', 'w'], 2 => ['redirect', 1]], $pipes);
    for ($output = ''; ($line = fgets($pipes[1])) !== false; $output .= $line) {
        echo $line;
    }
    return proc_close($process) === 0;
}

$home = getenv('HOME');
$usesConfigFolder = !file_exists("$home/.composer") && is_dir("$home/.config/composer");
putenv('COMPOSER_HOME=' . ($usesConfigFolder ? "$home/.config/composer" : "$home/.composer"));
putenv('COMPOSER_ALLOW_SUPERUSER=1');
putenv('COMPOSER_CAFILE=' . getenv('SSL_CERT_FILE'));
putenv('COMPOSER_ROOT_VERSION=' . (getenv('COMPOSER_ROOT_VERSION') ?: '1.0.0'));
putenv('COMPOSER_VENDOR_DIR=vendor');

$required = $suggested = [];
foreach (array_slice($argv, 1) as $folder) {
    $project = new Project($folder);
    $project->install();
    $required = [...$required, ...$project->requiredExtensions()];
    $suggested = [...$suggested, ...extensionsIn($project->manifest['suggest'] ?? [])];
}
installExtensions($required, $suggested);
