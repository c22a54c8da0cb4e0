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

    public string $focal = '';
    /** @var list<string> The classes, traits and enums that the focal file declares. */
    public array $classes = [];
    /** Whether only an autoloader can be expected to load the focal file once the answer is loaded. */
    public bool $autoloaded = false;
    /** @var list<array{int, int, string}> Start, end and replacement, in source order. */
    public array $edits = [];
    /** "pcov", "xdebug" or null. */
    public ?string $coverage = null;
    public int $steps = PHP_INT_MAX;

    private static ?self $current = null;

    public static function current(): self
    {
        if (self::$current === null) {
            self::$current = new self();
            foreach (json_decode(getenv(self::VARIABLE), true) as $name => $value) {
                // PHP knows a loaded file by its real path.
                self::$current->$name = $name === 'focal' || $name === 'test' ? (realpath($value) ?: $value) : $value;
            }
        }
        return self::$current;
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
        foreach ($this->autoloaders as $autoloader) {
            require_once $autoloader;
        }
    }

    /** Starts to watch the focal file, which must not be loaded yet. */
    public function begin(): void
    {
        Probe::$stepsLeft = $this->steps;
        Coverage::record($this);
        FocalFile::intercept();
    }

    /** Adds a line to the report at once, so that it outlives a crash. */
    public function report(array $facts): void
    {
        if ($facts && $this->report !== '') {
            FileWrapper::suspended(fn () => file_put_contents($this->report, json_encode($facts) . "\n", FILE_APPEND));
        }
    }
}
