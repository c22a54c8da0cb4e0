<?php

declare(strict_types=1);

namespace XRepoTest;

/** Reports each run of a test method. One that has a start and no status took the process down. */
class Trace
{
    private ?string $test = null;
    protected string $status = 'passed';
    /** @var array<string, array<string, array<int, int>>> The lines that were reported, by test and file. */
    private array $known = [];

    public function __construct(private Job $job)
    {
    }

    /** In its own process, which knows neither its name nor its status. */
    public function followIsolatedTest(): void
    {
        Coverage::start($this->job->coverage);
        register_shutdown_function(fn () => $this->report(['reached' => $this->newLines()]));
    }

    protected function start(string $class, string $method): void
    {
        $this->finish();
        // A test that is inherited from a package is not the repository's.
        if (method_exists($class, $method) && $this->job->isOwn((new \ReflectionMethod($class, $method))->getFileName())) {
            [$this->test, $this->status] = ["$class::$method", 'passed'];
            $this->report(['started' => $this->test]);
            Coverage::start($this->job->coverage);
        }
    }

    protected function finish(): void
    {
        if ($this->test !== null) {
            $this->report(['reached' => $this->newLines(), 'status' => $this->status]);
            $this->test = null;
        }
    }

    /** Adds a line at once, so that it outlives a crash. No answer runs here, so a file will do. */
    private function report(array $facts): void
    {
        file_put_contents($this->job->report, json_encode($facts, JSON_INVALID_UTF8_IGNORE) . "\n", FILE_APPEND);
    }

    private function newLines(): array
    {
        if ($this->job->coverage === 'pcov') {
            \pcov\stop();
            $files = \pcov\collect(\pcov\inclusive, array_filter(\pcov\waiting(), [$this->job, 'isOwn']));
            \pcov\clear();
        } else {
            $files = xdebug_get_code_coverage();
            xdebug_stop_code_coverage();
        }
        $new = [];
        foreach (array_filter($files, [$this->job, 'isOwn'], ARRAY_FILTER_USE_KEY) as $file => $lines) {
            $known = $this->known["$this->test"][$file] ?? [];
            if ($ran = array_diff_key(array_filter($lines, static fn (int $hits) => $hits > 0), $known)) {
                $this->known["$this->test"][$file] = $known + $ran;
                $new[$this->job->relative($file)] = array_keys($ran);
            }
        }
        return $new;
    }
}
