<?php

declare(strict_types=1);

namespace XRepoTest;

/**
 * One run of the answer against one mutant, in a child of the driver.
 *
 * The child tells the driver what happens by signals, which a test can neither intercept nor take back.
 */
final class Trial
{
    /** The variable that names the driver to an isolated test's process. */
    public const DRIVER = 'XREPOTEST_DRIVER';

    private const SYSTEM_PACKAGES = '/usr/share/php';

    // Each comes before SIGCHLD, so the driver has them all by the time that it learns of the child's end.
    private const FINISHED = \SIGHUP;
    private const CRASHED = \SIGUSR1;
    private const FAILED_ASSERTION = \SIGUSR2;
    private const OUT_OF_STEPS = \SIGALRM;
    private const GAVE_UP = \SIGQUIT;
    private const SIGNALS = [self::FINISHED, self::CRASHED, self::FAILED_ASSERTION, self::OUT_OF_STEPS, self::GAVE_UP, \SIGCHLD];

    private int $process = 0;
    private int $driver;
    private string $folder;
    private bool $finished = false;
    private ?array $blockedBefore = null;

    public function __construct(private Job $job)
    {
        $this->driver = \getmypid();
    }

    /** In the driver, before it forks. A step costs less here than in a child, which copies each page that it writes to. */
    public function prepare(Tally $tally): void
    {
        [$job, $driver, $this->folder] = [$this->job, $this->driver, \getcwd()];
        \putenv(self::DRIVER . "=$driver");
        \pcntl_sigprocmask(\SIG_BLOCK, self::SIGNALS, $this->blockedBefore);
        $copy = \realpath(self::SYSTEM_PACKAGES . "/$job->installedAs");
        if ($copy && \is_file($copy)) {
            require_once __DIR__ . '/InstalledCopy.php';
            InstalledCopy::hide($copy);
        }
        \ini_set('memory_limit', (string) $job->mostBytes);
        $tally->onFailure = function (string $cause) use ($driver): void {
            // A test may fork. Its child's view of the run is not the outcome.
            if (\getmypid() === $this->process) {
                \posix_kill($driver, $cause === 'assertion' ? self::FAILED_ASSERTION : self::CRASHED);
                Ending::now();
            }
        };
        // After a fatal error or an exit, the test's own shutdown functions must have no say.
        \register_shutdown_function(fn () => $this->finished || \getmypid() !== $this->process || Ending::now());
        self::watch($job, $driver);
    }

    /** In the child. */
    public function begin(): void
    {
        $this->process = \getmypid();
        \pcntl_sigprocmask(\SIG_SETMASK, $this->blockedBefore);
        // The sandbox may have made the folder anew.
        \chdir($this->folder);
        \posix_setrlimit(\POSIX_RLIMIT_CPU, $this->job->mostCpuSeconds, $this->job->mostCpuSeconds + 1);
    }

    /** Starts to watch the focal file, which must not be loaded yet. */
    public static function watch(Job $job, int $driver): void
    {
        $known = $job->raised;
        Probe::reportTo(static function (array $facts) use ($driver, $known): void {
            if (isset($facts['exhausted'])) {
                $driver && \posix_kill($driver, self::OUT_OF_STEPS);
                Ending::now();
            } elseif (isset($facts['raised']) && !\in_array($facts['raised'], $known, true)) {
                $driver && \posix_kill($driver, self::CRASHED);
            }
        }, $job);
        FocalFile::intercept();
    }

    /** In the child, once PHPUnit has found no fault. */
    public function finish(): void
    {
        if (\getmypid() === $this->process) {
            $this->finished = true;
            \posix_kill($this->driver, self::FINISHED);
            Ending::afterCleanUp(static fn () => Ending::now());
        }
        exit(0);
    }

    /** In the child, if only PHPUnit can tell the outcome. */
    public function giveUp(): void
    {
        \posix_kill($this->driver, self::GAVE_UP);
        Ending::now();
    }

    /** In the driver. Null if the child gave up. The wall clock is only for a test that blocks. */
    public function outcomeOf(int $child): ?string
    {
        [$seen, $deadline] = [[], \time() + $this->job->mostSeconds + 1];
        do {
            $signal = @\pcntl_sigtimedwait(self::SIGNALS, $details, \max(1, $deadline - \time()));
            $seen[(int) $signal] = true;
            if (\time() >= $deadline) {
                $seen[self::OUT_OF_STEPS] = \posix_kill($child, \SIGKILL);
            }
        } while ($signal !== \SIGCHLD || \pcntl_waitpid($child, $status, \WNOHANG) === 0);
        $endedBy = \pcntl_wifsignaled($status) ? \pcntl_wtermsig($status) : null;
        return match (true) {
            isset($seen[self::GAVE_UP]) && $this->job->callsDirectly => null,
            isset($seen[self::OUT_OF_STEPS]), $endedBy === \SIGXCPU => 'timeout',
            isset($seen[self::FINISHED]) => $status === 0 || $endedBy === \SIGKILL ? 'survived' : 'crash',
            isset($seen[self::FAILED_ASSERTION]) && !isset($seen[self::CRASHED]) => 'assertion',
            default => 'crash',
        };
    }
}
