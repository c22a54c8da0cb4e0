<?php

declare(strict_types=1);

namespace XRepoTest;

/** Loads PHPUnit once, and forks for each mutant. */
final class Mutants
{
    // Each limit is a fixed allowance, plus a multiple of what the test used with no mutant.
    private const SPARE_STEPS = 10000;
    private const STEP_FACTOR = 20;
    private const SPARE_CPU_SECONDS = 1;
    private const CPU_FACTOR = 10;
    private const SPARE_BYTES = 64 << 20;
    private const MEMORY_FACTOR = 4;

    private string $report;

    /** @param array{original: array, mutants: list<array{string, array}>, timeout: int} $plan */
    public function __construct(private Job $job, private array $plan)
    {
        // Only this process reports fates.
        [$this->report, $job->report] = [$job->report, ''];
    }

    public function run(): void
    {
        $this->preload();
        $litter = new Litter($this->job->repository);
        pcntl_signal(SIGALRM, static fn () => null, false);

        $clean = $this->fork($this->plan['original'], null);
        $limits = !isset($clean['steps']) ? null : [
            'steps' => self::SPARE_STEPS + self::STEP_FACTOR * $clean['steps'],
            'seconds' => (int) round(self::SPARE_CPU_SECONDS + self::CPU_FACTOR * $clean['seconds']),
            'bytes' => self::SPARE_BYTES + self::MEMORY_FACTOR * $clean['bytes'],
        ];
        foreach ($this->plan['mutants'] as [$id, $edits]) {
            $litter->remove();
            // Where the test fails with no mutant, so do the controls, and it earns nothing.
            $fate = $limits === null ? 'crash' : $this->fork($edits, $limits)['fate'];
            file_put_contents($this->report, json_encode(['mutant' => $id, 'fate' => $fate]) . "\n", FILE_APPEND);
        }
    }

    private function preload(): void
    {
        $warmed = unserialize(file_get_contents($this->job->warmed));
        $this->job->loadFramework();
        // Composer loads some files at once. If the focal file is among them, that is left to each child.
        if (!in_array($this->job->focal, $warmed['files'], true)) {
            $this->job->loadProject();
        }
        array_map('class_exists', $warmed['classes']);
    }

    private function fork(array $edits, ?array $limits): array
    {
        [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $child = pcntl_fork();
        if ($child === 0) {
            $this->test($edits, $limits, $theirs);
        } elseif ($child < 0) {
            exit(1);
        }
        // The wall clock is only for a test that blocks. It is the limit that the test ran under before.
        pcntl_alarm($this->plan['timeout']);
        $ended = pcntl_waitpid($child, $status, 0, $usage) === $child;
        pcntl_alarm(0);
        posix_kill(-$child, SIGKILL);
        if (!$ended) {
            posix_kill($child, SIGKILL);
            pcntl_waitpid($child, $status);
            return ['fate' => 'timeout'];
        }
        if (pcntl_wifsignaled($status) && pcntl_wtermsig($status) === SIGXCPU) {
            return ['fate' => 'timeout'];
        }
        stream_set_blocking($ours, false);
        $result = json_decode((string) fgets($ours), true);
        if (!isset($result['fate']) || (pcntl_wifexited($status) && pcntl_wexitstatus($status) !== 0)) {
            return ['fate' => 'crash'];
        }
        $microseconds = $usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec'];
        return $result + ['seconds' => $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec'] + $microseconds / 1e6];
    }

    /** @param resource $parent */
    private function test(array $edits, ?array $limits, $parent): void
    {
        posix_setpgid(0, 0);
        pcntl_signal(SIGALRM, SIG_DFL);
        if ($limits !== null) {
            posix_setrlimit(POSIX_RLIMIT_CPU, $limits['seconds'], $limits['seconds'] + 1);
            ini_set('memory_limit', (string) $limits['bytes']);
            $this->job->steps = $limits['steps'];
        }
        $this->job->edits = $edits;
        $this->job->export();
        $this->plan = [];

        // PHP's orderly shutdown takes longer than most tests.
        $stop = static fn () => posix_kill(getmypid(), SIGKILL);
        $kill = static fn (string $fate) => fwrite($parent, json_encode(['fate' => $fate]) . "\n") && $stop();
        Probe::$outOfSteps = static fn () => $kill('timeout');

        $this->job->begin();
        $this->job->loadProject();
        $answer = new Answer($this->job);
        $tally = new Tally($kill);
        $answer->load($tally) && $answer->run($tally, true);

        $used = ['steps' => $this->job->steps - Probe::$stepsLeft, 'bytes' => memory_get_peak_usage(true)];
        fwrite($parent, json_encode(['fate' => 'survived'] + $used) . "\n");
        register_shutdown_function($stop);
        exit(0);
    }
}
