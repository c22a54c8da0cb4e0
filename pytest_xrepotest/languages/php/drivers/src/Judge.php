<?php

declare(strict_types=1);

namespace XRepoTest;

/** Runs the answer once, and reports its tally, whether it entered the focal function, and the lines that ran. */
final class Judge
{
    public static function run(Job $job, Channel $channel): void
    {
        $report = $channel->takeReporter();
        // The answer can change the job.
        [$process, $hasCanary, $children] = [\getmypid(), $job->hasCanary, self::children()];
        $job->loadFramework();
        self::watch($job, $report);
        $job->loadProject();
        $answer = new Answer($job);
        $tally = new Tally();

        \register_shutdown_function(static function () use ($answer, $tally, $report, &$children): void {
            $report(['loaded' => $answer->loaded, 'isolated' => $tally->isolated]);
            $report(['startsProcesses' => self::children() !== $children]);
            // PHP cannot throw some errors, such as a method that does not fit its parent's.
            $error = \error_get_last();
            $isFatal = $error && $error['type'] & (\E_ERROR | \E_COMPILE_ERROR);
            if ($answer->loading && $isFatal && !\str_starts_with($error['message'], 'Allowed memory')) {
                $report(['tally' => [0, 1, 0]]);
            }
        });
        $autoloaded = $job->measuresUsage ? self::followAutoloading() : null;
        $runner = Runner::create($tally);
        $answer->run($runner, $tally, static function () use (&$children): void {
            $children = self::children();
        });
        $status = $tally->failed ? 1 : 0;
        // A test may fork. Its child's view of the run is not the report.
        if (\getmypid() !== $process) {
            exit($status);
        }
        $results = ['tally' => $tally->counts(), 'assertions' => $tally->assertions, 'cause' => $tally->firstCause];
        if ($autoloaded !== null) {
            $report(self::usage($job, $answer, $autoloaded->getArrayCopy()));
        }
        if ($hasCanary && !$status && $answer->hasTests() && !$runner->reportsCanary($tally)) {
            $report(['tampered' => 'PHPUnit no longer reports a test that fails']);
        }
        // Only now, so that it does not pay to end the process as the canary fails.
        $report($results);
        Ending::withStatus($status);
    }

    /** Starts to watch the focal file, which must not be loaded yet. */
    public static function watch(Job $job, \Closure $report): void
    {
        [$tool, $focal] = [$job->coverage, $job->focal];
        Probe::reportTo(static function (array $facts) use ($report): void {
            $report($facts);
            isset($facts['exhausted']) && exit(1);
        }, $job);
        Coverage::leaveOutAllBut($focal);
        // The first such function runs even after a fatal error, and before any that could call exit.
        \register_shutdown_function(static function () use ($tool, $focal, $report): void {
            \ini_set('memory_limit', '-1');
            Probe::reportSteps();
            $report([
                'bytes' => \memory_get_peak_usage(true),
                'unprobed' => !FocalFile::wasServed() && \in_array($focal, \get_included_files(), true),
            ] + ($tool === null ? [] : ['ran' => Coverage::linesThatRan($tool, $focal)]));
        });
        FocalFile::intercept();
    }

    /** Changes with each process that is started. */
    private static function children(): array
    {
        $isProcess = static fn ($resource): bool => \get_resource_type($resource) === 'process';
        return [\getrusage(1)['ru_minflt'], \count(\array_filter(\get_resources(), $isProcess))];
    }

    private static function followAutoloading(): \ArrayObject
    {
        $names = new \ArrayObject();
        \spl_autoload_register(static fn (string $name) => $names[] = $name, true, true);
        return $names;
    }

    private static function usage(Job $job, Answer $answer, array $autoloaded): array
    {
        $isShared = static fn (string $file, string $name): bool => \basename($file) === "$name.php"
            && !\in_array($file, [$job->focal, $job->test], true);
        return ['classes' => (object) ClassFiles::of($autoloaded, $isShared), 'focalLoadedBy' => $answer->focalLoadedBy];
    }
}
