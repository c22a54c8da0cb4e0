<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestSuite;

/**
 * Does as much of a test run as all mutants share, and forks there for each of them.
 *
 * A scout runs the test first, with no mutant. It measures what the test uses, and finds the last
 * checkpoint at which the focal file is not loaded yet and nothing is open or written.
 */
final class Mutants
{
    // Each limit is a fixed allowance, plus a multiple of what the scout used.
    private const SPARE_STEPS = 1000;
    private const STEP_FACTOR = 10;
    private const SPARE_CPU_SECONDS = 1;
    private const CPU_FACTOR = 10;
    private const SPARE_BYTES = 64 << 20;
    private const MEMORY_FACTOR = 4;
    /** With fewer mutants, loading classes before the fork costs more than it saves. */
    private const PRELOADS_FROM = 10;
    /** Their names must fit a socket's buffer, which is read only once the scout has ended. */
    private const MOST_PRELOADED = 400;

    private string $report;
    private Tally $tally;
    private Scratch $scratch;
    /** Set only within a child. */
    private ?Child $child = null;
    /** What the scout found. */
    private ?array $clean = null;
    private int $checkpoints = 0;

    // Only a scout uses these.
    private ?array $classesBefore = null;
    private int $streamsBefore = 0;
    private int $lastShared = 1;

    /** @param array{original: array, mutants: list<array{string, array}>, timeout: int} $plan */
    public function __construct(private Job $job, private array $plan)
    {
        // Only the first process reports.
        [$this->report, $job->report] = [$job->report, ''];
        $this->tally = new Tally();
        $this->scratch = new Scratch($job->repository);
    }

    public function run(): void
    {
        $job = $this->job;
        $job->loadFramework();
        if ($job->framework === null || $job->bootstraps) {
            // The project loads before PHPUnit takes tests, and may load the focal file or set something up.
            $loaded = json_decode(file_get_contents($job->warmed));
            if ($job->bootstraps || in_array($job->relative($job->focal), $loaded, true)) {
                $this->checkpoint();
                $job->begin();
            }
            $job->loadProject();
        }
        $runner = Runner::create($this->tally);
        $runner->run(function (TestSuite $suite) use ($job, $runner): void {
            // The project's own listeners and extensions must see no test of ours.
            if ($this->child === null && !$job->bootstraps) {
                require_once __DIR__ . '/WarmUpTest.php';
                $runner->rehearse(new \ReflectionClass(WarmUpTest::class));
                $this->tally->passed = 0;
            }
            $this->checkpoint();
            $job->begin();
            $job->loadProject();
            $this->checkpoint();
            $answer = new Answer($job);
            $answer->load($this->tally) && $answer->addTo($suite);
            $this->checkpoint();
        }, true);
        // After the test's own shutdown functions, which may still fail.
        register_shutdown_function(fn () => $this->child?->end(['outcome' => 'survived'] + $this->findings()));
    }

    /** Where the first process forks for the mutants, only they return. */
    private function checkpoint(): void
    {
        $this->checkpoints++;
        if ($this->classesBefore !== null) {
            if ($this->lastShared === $this->checkpoints - 1 && FileWrapper::suspended(fn () => $this->canShare())) {
                $this->lastShared++;
            }
        } elseif ($this->child === null) {
            FileWrapper::suspended(function (): void {
                $this->clean ??= $this->scout();
                if ($this->child === null && $this->checkpoints === ($this->clean['checkpoint'] ?? 1)) {
                    $this->forkForEachMutant();
                }
            });
        }
    }

    private function scout(): ?array
    {
        $scout = Child::fork();
        if (!$scout->isThisProcess()) {
            $result = $scout->wait($this->plan['timeout']);
            $this->scratch->tidy();
            return $result;
        }
        $this->become($scout, $this->plan['original']);
        $this->classesBefore = get_declared_classes();
        $this->streamsBefore = count(get_resources('stream'));
        return null;
    }

    private function canShare(): bool
    {
        return !FocalFile::wasServed()
            && count(get_resources('stream')) <= $this->streamsBefore
            && !$this->scratch->isUsed();
    }

    private function findings(): array
    {
        if ($this->classesBefore === null) {
            return [];
        }
        $isPlain = fn (string $name): bool => ($file = (new \ReflectionClass($name))->getFileName())
            && !in_array($file, [$this->job->focal, $this->job->test], true)
            && basename($file, '.php') === preg_replace('/^.*\\\\/', '', $name)
            && !array_intersect($this->job->classes, class_parents($name) + class_uses($name));
        $loaded = array_filter(array_diff(get_declared_classes(), $this->classesBefore), $isPlain);
        return [
            'checkpoint' => $this->lastShared,
            'steps' => $this->job->steps - State::get()->stepsLeft,
            'bytes' => memory_get_peak_usage(true),
            'classes' => array_slice($loaded, 0, self::MOST_PRELOADED),
        ];
    }

    private function forkForEachMutant(): void
    {
        // Where the test fails with no mutant, so do the controls, and it earns nothing.
        $passes = isset($this->clean['steps']);
        if ($passes && count($this->plan['mutants']) >= self::PRELOADS_FROM) {
            $this->preload($this->clean['classes']);
            if ($this->child !== null) {
                return;
            }
        }
        foreach ($this->plan['mutants'] as [$id, $edits]) {
            $child = $passes ? Child::fork() : null;
            if ($child?->isThisProcess()) {
                $this->limit();
                $this->become($child, $edits);
                return;
            }
            // The wall clock is only for a test that blocks. It is the limit that the test has passed under.
            $outcome = $child?->wait($this->plan['timeout'])['outcome'] ?? 'crash';
            file_put_contents($this->report, json_encode(['mutant' => $id, 'outcome' => $outcome]) . "\n", FILE_APPEND);
            $this->scratch->tidy();
        }
        posix_kill(getmypid(), SIGKILL);
    }

    /** Loading classes early can upset a test and cannot be undone, so a child tries it first. */
    private function preload(array $classes): void
    {
        $trial = Child::fork();
        if ($trial->isThisProcess()) {
            $this->become($trial, $this->plan['original']);
            array_map('class_exists', $classes);
            in_array($this->job->focal, get_included_files(), true) && $trial->end(['outcome' => 'crash']);
            return;
        }
        if ($trial->wait($this->plan['timeout'])['outcome'] === 'survived') {
            array_map('class_exists', $classes);
        }
        $this->scratch->tidy();
    }

    private function limit(): void
    {
        $seconds = (int) round(self::SPARE_CPU_SECONDS + self::CPU_FACTOR * $this->clean['seconds']);
        posix_setrlimit(POSIX_RLIMIT_CPU, $seconds, $seconds + 1);
        ini_set('memory_limit', (string) (self::SPARE_BYTES + self::MEMORY_FACTOR * $this->clean['bytes']));
        $this->job->steps = State::get()->stepsLeft = self::SPARE_STEPS + self::STEP_FACTOR * $this->clean['steps'];
    }

    private function become(Child $child, array $edits): void
    {
        $this->child = $child;
        $this->job->edits = $edits;
        $this->job->export();
        $this->tally->onFailure = static fn (string $cause) => $child->end(['outcome' => $cause]);
        State::get()->outOfSteps = static fn () => $child->end(['outcome' => 'timeout']);
    }
}
