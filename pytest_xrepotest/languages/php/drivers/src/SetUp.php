<?php

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/Scratch.php';

/** Runs a test of our own in a package, and reports what the package's set-up loads and does. */
final class SetUp
{
    private const FRAMEWORK = '/^(PHPUnit|SebastianBergmann|DeepCopy|PharIo|PhpParser|TheSeer|staabm|Doctrine.Instantiator)\\\\/';

    public static function run(Job $job, Channel $channel): void
    {
        $report = $channel->takeReporter();
        $job->loadFramework();
        $scratch = new Scratch($job->repository);
        $job->loadProject();
        $autoloaded = $job->loadedFiles();
        $tally = new Tally();
        $runner = Runner::create($tally);
        $status = (new Answer($job))->run($runner, $tally, static fn () => $report(['leavesTraces' => $scratch->isUsed()]));
        $report(['tally' => $tally->counts(), 'autoloaded' => $autoloaded, 'files' => $job->loadedFiles()]);
        $report(['wrapsFiles' => stream_get_meta_data(fopen(__FILE__, 'r'))['wrapper_type'] !== 'plainfile']);
        $report(['canary' => $runner->reportsCanary($tally)]);

        // The repository may be one of the packages that PHPUnit is built on.
        $names = array_values(preg_grep(self::FRAMEWORK, ClassFiles::declared()));
        $files = ClassFiles::of($names, static fn (string $file): bool => is_file($file) && !$job->isOwn($file));
        $report(['framework' => (object) $files, 'unfit' => array_values(array_diff(array_map('strtolower', $names), array_keys($files)))]);
        Ending::withStatus($status);
    }
}
