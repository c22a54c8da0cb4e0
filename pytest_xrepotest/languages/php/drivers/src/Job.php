<?php

declare(strict_types=1);

namespace XRepoTest;

/** What the harness asks for. */
final class Job
{
    /** The class that does the job. */
    public string $kind = '';
    public string $repository;
    /** Loads PHPUnit; null where the project's autoloaders do. */
    public ?string $framework;
    /** @var list<string> */
    public array $autoloaders;
    public string $test;

    /** The project's PHPUnit settings, without those for a whole suite. */
    public ?string $settings = null;
    /** @var list<string> What they fail a run on, such as "Risky". */
    public array $failsOn = [];
    /** False where PHPUnit ends with a bad status whatever the test. */
    public bool $obeysStatus = true;
    /** False where not even an untouched PHPUnit reports the canary. */
    public bool $hasCanary = false;
    /** @var array<string, string> The file of each helper class that gave its name up to the answer. */
    public array $renamed = [];

    public string $focal = '';
    /** @var list<string> The classes, traits and enums that the focal file declares. */
    public array $classes = [];
    /** Whether only an autoloader can be expected to load the focal file once the answer is loaded. */
    public bool $autoloaded = false;
    /** @var array{int, int, string, string} What is compiled in place of the file: see `Probed` in probes.py. */
    public array $version = [0, 0, '', ''];
    /** The line of the probe at the top of the function. */
    public int $entryLine = 0;
    /** Whether the file on disk holds that version, since the tests load it past our wrapper. */
    public bool $onDisk = false;
    /** "pcov", "xdebug" or null. */
    public ?string $coverage = null;
    /** Whether to report what the trials of mutants will need to know. */
    public bool $measuresUsage = false;
    /** @var list<string> The functions and classes that `Loading` looks for. */
    public array $names = [];
    /** What `Compiling` tries, in Base64. */
    public string $source = '';
    /** The file that `Trace` writes to. */
    public string $report = '';

    /** Whether trials begin only once PHPUnit has started and the project is loaded. */
    public bool $forksLate = false;
    /** Whether the repository's own files that Composer loads at once are left for each trial to load. */
    public bool $defersFiles = false;
    /** Whether the answer's classes can be declared without the focal file. */
    public bool $declaresEarly = false;
    /** Whether a test of our own may run before the trials, to take PHP through PHPUnit's code once. */
    public bool $rehearses = false;
    /** @var array<string, string> The files of the classes to load before the trials. */
    public array $preloaded = [];
    /** @var array{string, string}|null The focal class without the method, and what precedes that in its trait. */
    public ?array $split = null;
    /** Whether plain tests may be called without PHPUnit. */
    public bool $callsDirectly = false;
    /** @var list<string> The kinds of exception that left the function in the clean run. */
    public array $raised = [];
    /** Where the focal file would be among the system's packages, if they included its own. */
    public string $installedAs = '';
    public int $mostSteps = \PHP_INT_MAX;
    public int $mostSeconds;
    public int $mostCpuSeconds;
    public int $mostBytes;

    public static function current(): self
    {
        static $job = null;
        return $job ??= new self();
    }

    public function assign(string $request): self
    {
        foreach (\json_decode($request, true) as $name => $value) {
            // PHP knows a loaded file by its real path.
            $this->$name = \in_array($name, ['repository', 'focal', 'test'], true) ? (\realpath($value) ?: $value) : $value;
        }
        return $this;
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
            \spl_autoload_register(function (string $class): void {
                isset($this->renamed[\strtolower($class)]) && require_once $this->renamed[\strtolower($class)];
            });
        }
        foreach ($this->autoloaders as $autoloader) {
            require_once $autoloader;
        }
    }

    /** From now on, what runs is the answer's doing. */
    public function measure(): void
    {
        State::get()->awaitsEntry = true;
        Coverage::start($this->coverage);
    }

    public function isOwn(string $file): bool
    {
        return \str_starts_with($file, "$this->repository/") && !\str_contains("/{$this->relative($file)}", '/vendor/');
    }

    public function relative(string $file): string
    {
        return \substr($file, \strlen($this->repository) + 1);
    }

    /** @return list<string> Those of the repository itself, relative to it. */
    public function loadedFiles(): array
    {
        return \array_map([$this, 'relative'], \array_values(\array_filter(\get_included_files(), [$this, 'isOwn'])));
    }
}
