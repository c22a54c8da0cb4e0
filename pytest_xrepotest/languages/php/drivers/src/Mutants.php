<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestSuite;

/** Does as much of a test run as all mutants share, and forks there for each. The answer loads only after that. */
final class Mutants
{
    private Tally $tally;
    private Trial $trial;

    private function __construct(private Job $job, private Channel $channel)
    {
        $this->tally = new Tally();
        $this->trial = new Trial($job);
    }

    public static function run(Job $job, Channel $channel): void
    {
        (new self($job, $channel))->runPhpUnit();
    }

    private function runPhpUnit(): void
    {
        $job = $this->job;
        $job->loadFramework();
        $this->forkIfBefore('start');
        $job->forksBefore === 'project' || $job->loadProject();
        $runner = Runner::create($this->tally);
        $runner->run(function (TestSuite $suite) use ($job, $runner): void {
            if ($job->rehearses) {
                require_once __DIR__ . '/WarmUpTest.php';
                $runner->rehearse(new \ReflectionClass(WarmUpTest::class));
                $this->tally->passed = 0;
            }
            $this->forkIfBefore('project') && $job->loadProject();
            $this->forkIfBefore('answer');
            $answer = new Answer($job);
            $answer->load($this->tally) && $answer->addTo($suite);
        }, true);
        $this->trial->finish();
    }

    /** Where it forks, only the children return. */
    private function forkIfBefore(string $stage): bool
    {
        if ($stage !== $this->job->forksBefore) {
            return false;
        }
        $this->preload();
        $this->trial->prepare();
        $this->channel->send('next');
        while (\str_starts_with($line = $this->channel->receive(), 'trial ')) {
            $child = \pcntl_fork();
            if ($child === 0) {
                $this->channel->close();
                $this->job->assign(\substr($line, \strlen('trial ')));
                $this->trial->begin($this->tally);
                return true;
            }
            $child > 0 || exit(1);
            $this->channel->send("{\"outcome\":\"{$this->trial->outcomeOf($child)}\"}", 'next');
        }
        Ending::now();
        return false;
    }

    /** The list comes from a process in which the answer ran, so it may name the answer by another path. */
    private function preload(): void
    {
        $barred = [$this->job->focal, $this->job->test];
        $isSound = static fn (string $file): bool => \realpath($file) === $file && !\in_array($file, $barred, true);
        ClassFiles::load(\array_filter($this->job->preloaded, $isSound));
        // The harness then has it fork at the start.
        \array_intersect($barred, \get_included_files()) && exit(1);
    }
}
