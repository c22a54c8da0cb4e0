<?php

declare(strict_types=1);

namespace XRepoTest;

/** What the harness asks for. It travels in the environment, so that isolated tests get it too. */
final class Job
{
    private const VARIABLE = 'XREPOTEST_JOB';

    public string $repository;
    /** Loads PHPUnit; null where the project's autoloaders do. */
    public ?string $framework;
    /** @var list<string> */
    public array $autoloaders;
    /** Where the warm-up lists the repository's files that were loaded without a test. */
    public string $warmed;
    public string $test;
    public string $report = '';

    /** The project's PHPUnit settings, without those for a whole suite. */
    public ?string $settings = null;
    /** Whether they run code of the project before any test is loaded. */
    public bool $bootstraps = false;
    /** @var list<string> What they fail a run on, such as "Risky". */
    public array $failsOn = [];
    /** False where PHPUnit ends with a bad status whatever the test. */
    public bool $obeysStatus = true;
    /** @var array<string, string> The file of each helper class that gave its name up to the answer. */
    public array $renamed = [];

    public string $focal = '';
    /** @var list<string> The classes, traits and enums that the focal file declares. */
    public array $classes = [];
    /** Whether only an autoloader can be expected to load the focal file once the answer is loaded. */
    public bool $autoloaded = false;
    /** @var list<array{int, int, string}> Start, end and replacement, in source order. */
    public array $edits = [];
    /** Whether the file on disk has the edits, since the tests put their own wrapper in place of PHP's file://. */
    public bool $onDisk = false;
    /** "pcov", "xdebug" or null. */
    public ?string $coverage = null;
    /** "xdebug" where the project's tests call it, so that it is on even if nothing is measured. */
    public ?string $testsNeed = null;
    public int $steps = PHP_INT_MAX;

    public static function current(): self
    {
        static $job = null;
        if ($job === null) {
            $job = new self();
            foreach (json_decode(getenv(self::VARIABLE), true) as $name => $value) {
                // PHP knows a loaded file by its real path.
                $job->$name = in_array($name, ['repository', 'focal', 'test']) ? (realpath($value) ?: $value) : $value;
            }
        }
        return $job;
    }

    /** Hands changes on to the processes that this one starts. */
    public function export(): void
    {
        putenv(self::VARIABLE . '=' . json_encode($this));
    }

    public function loadFramework(): void
    {
        if ($this->framework !== null) {
            require_once $this->framework;
        }
    }

    /** Composer puts its autoloader first, so the project's classes win over the system's copies. */
    public function loadProject(): void
    {
        if ($this->renamed) {
            spl_autoload_register(function (string $class): void {
                isset($this->renamed[strtolower($class)]) && require_once $this->renamed[strtolower($class)];
            });
        }
        foreach ($this->autoloaders as $autoloader) {
            require_once $autoloader;
        }
    }

    /** Starts to watch the focal file, which must not be loaded yet. */
    public function begin(): void
    {
        State::get()->stepsLeft = $this->steps;
        Coverage::prepare($this);
        FocalFile::intercept();
    }

    /** From now on, what runs is the answer's doing. */
    public function measure(): void
    {
        State::get()->awaitsEntry = true;
        Coverage::start($this);
    }

    public function isOwn(string $file): bool
    {
        return str_starts_with($file, "$this->repository/") && !str_contains("/{$this->relative($file)}", '/vendor/');
    }

    public function relative(string $file): string
    {
        return substr($file, strlen($this->repository) + 1);
    }

    /** @return list<string> Those of the repository itself, relative to it. */
    public function loadedFiles(): array
    {
        return array_map([$this, 'relative'], array_values(array_filter(get_included_files(), [$this, 'isOwn'])));
    }

    /** Adds a line to the report at once, so that it outlives a crash. */
    public function report(array $facts): void
    {
        if ($facts && $this->report !== '') {
            $line = json_encode($facts, JSON_INVALID_UTF8_IGNORE) . "\n";
            FileWrapper::suspended(fn () => file_put_contents($this->report, $line, FILE_APPEND));
        }
    }
}
