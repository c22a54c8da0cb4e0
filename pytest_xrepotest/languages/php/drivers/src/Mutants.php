<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestSuite;

/** Does as much of a test run as all mutants share, and forks there for each. None of the answer's code runs before that. */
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
        $job->forksLate || $this->forkForEachTrial();
        $deferred = $job->defersFiles ? $this->deferOwnFiles() : [];
        $job->loadProject();
        $runner = Runner::create($this->tally);
        $runner->run(function (TestSuite $suite) use ($job, $runner, $deferred): void {
            $answer = new Answer($job);
            [$isLoaded, $isCollected] = [false, false];
            if ($job->forksLate) {
                try {
                    $this->warmUp(clone $suite, $runner);
                    [$isLoaded, $isCollected] = $this->takeWhatIsInert($answer, $suite, $runner);
                } catch (\Throwable $error) {
                    // PHPUnit would go on, and run the answer in the driver.
                    echo $error;
                    exit(1);
                }
            }
            $rest = function () use ($job, $suite, $answer, $deferred, $isLoaded, $isCollected): void {
                $job->forksLate && $this->forkForEachTrial();
                foreach ($deferred as $file) {
                    (static fn () => require $file)();
                }
                if ($isLoaded || $answer->load($this->tally)) {
                    FocalFile::interceptOnlyAutoloading();
                    $isCollected || $answer->addTo($suite);
                }
            };
            if (!$isCollected) {
                $rest();
            } elseif ($job->callsDirectly && Direct::suits($answer->classes)) {
                $direct = new Direct($suite);
                $runner->withinNextTest(function () use ($direct, $rest): void {
                    $direct->prepare();
                    $rest();
                    $direct->run($this->tally) ? $this->trial->finish() : $this->trial->giveUp();
                });
            } else {
                $runner->beforeFirstOf($answer->classes, $rest);
            }
        }, true);
        $this->trial->finish();
    }

    /** @return array{bool, bool} Whether the answer is now loaded, and whether its tests are in the suite. */
    private function takeWhatIsInert(Answer $answer, TestSuite $suite, Runner $runner): array
    {
        $source = \file_get_contents($this->job->test);
        if (!$this->job->declaresEarly || !Inert::isToLoad($source)) {
            return [false, false];
        }
        ClassFiles::loadingOnly([], fn () => $answer->load($this->tally));
        if (!Inert::isToCollect($source, $answer->classes)) {
            return [true, false];
        }
        ClassFiles::loadingOnly([], static function () use ($answer, $suite, $runner): void {
            $answer->addTo($suite);
            \array_map([$runner, 'findHooks'], $answer->classes);
        });
        return [true, true];
    }

    /**
     * Composer passes over the files that it believes to be loaded.
     *
     * @return list<string>
     */
    private function deferOwnFiles(): array
    {
        $deferred = [];
        foreach ($this->job->autoloaders as $autoloader) {
            $list = \dirname($autoloader) . '/composer/autoload_files.php';
            foreach (\is_file($list) ? require $list : [] as $id => $file) {
                if ($this->job->isOwn((string) \realpath($file))) {
                    [$GLOBALS['__composer_autoload_files'][$id], $deferred[$id]] = [true, $file];
                }
            }
        }
        return \array_values($deferred);
    }

    private function warmUp(TestSuite $empty, Runner $runner): void
    {
        if ($this->job->rehearses) {
            require_once __DIR__ . '/WarmUpTest.php';
            $empty->addTestSuite(new \ReflectionClass(WarmUpTest::class));
            $empty->run();
            $runner->rehearseFailure();
            $this->tally->passed = 0;
        }
        // The list comes from a process in which the answer ran, so it may name the answer by another path.
        $barred = [$this->job->focal, $this->job->test];
        $isSound = static fn (string $file): bool => \realpath($file) === $file && !\in_array($file, $barred, true);
        ClassFiles::load(\array_filter($this->job->preloaded, $isSound));
    }

    /** Only the children return. If the driver ends before its first trial, the harness has one fork at the start. */
    private function forkForEachTrial(): void
    {
        if ($this->tally->failed || \in_array($this->job->focal, \get_included_files(), true)) {
            exit(1);
        }
        $this->job->split && SplitClass::compile($this->job);
        $this->trial->prepare($this->tally);
        $this->channel->send('next');
        while (\str_starts_with($line = $this->channel->receive(), 'trial ')) {
            $this->job->assign(\substr($line, \strlen('trial ')));
            $child = \pcntl_fork();
            if ($child === 0) {
                $this->channel->close();
                $this->trial->begin();
                return;
            }
            $child > 0 || exit(1);
            if (($outcome = $this->trial->outcomeOf($child)) === null) {
                $this->channel->send('{"gaveUp":true}');
                break;
            }
            $this->channel->send("{\"outcome\":\"$outcome\"}", 'next');
        }
        Ending::now();
    }
}
