<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestSuite;

/** The generated test file. PHPUnit alone would run only the one class that is named like the file. */
final class Answer
{
    /** @var list<\ReflectionClass> */
    public array $classes = [];
    public bool $loading = false;
    public bool $loaded = false;
    /** "project" or "answer", if loading that one has loaded the focal file. */
    public ?string $focalLoadedBy = null;

    public function __construct(private Job $job)
    {
    }

    /** Returns PHPUnit's exit status. The file is loaded where PHPUnit loads tests: after the project's bootstrap. */
    public function run(Runner $runner, Tally $tally, ?\Closure $beforeLoading = null): int
    {
        return $runner->run(function (TestSuite $suite) use ($tally, $beforeLoading): void {
            $beforeLoading && $beforeLoading();
            $this->focalLoadedBy = FocalFile::wasServed() ? 'project' : null;
            $this->job->measure();
            $this->loading = true;
            $this->loaded = $this->load($tally);
            $this->loading = false;
            $this->focalLoadedBy ??= FocalFile::wasServed() ? 'answer' : null;
            if ($this->loaded) {
                FocalFile::interceptOnlyAutoloading();
                $this->hasTests() || print "The file declares no class that extends TestCase and has a test.\n";
                $this->addTo($suite);
            }
        });
    }

    public function hasTests(): bool
    {
        return $this->classes !== [];
    }

    public function load(Tally $tally): bool
    {
        $before = \get_declared_classes();
        try {
            (static function (): void {
                require_once \func_get_arg(0);
            })($this->job->test);
        } catch (\Throwable $error) {
            \printf("%s: %s\n\n%s:%d\n", $error::class, $error->getMessage(), $error->getFile(), $error->getLine());
            $tally->fail('crash');
            return false;
        }
        foreach (\array_diff(\get_declared_classes(), $before) as $name) {
            $class = new \ReflectionClass($name);
            // An alias is listed beside its class.
            if ($class->name === $name && $this->isTestClass($class)) {
                $this->classes[] = $class;
            }
        }
        \usort($this->classes, static fn ($one, $other) => $one->getStartLine() <=> $other->getStartLine());
        return true;
    }

    /** Adds the answer's own tests, but none that it inherits from the repository. */
    public function addTo(TestSuite $root): void
    {
        foreach ($this->classes as $class) {
            $root->addTestSuite($class);
            $suites = $root->tests();
            $suite = \end($suites);
            $isOwn = fn (object $test): bool => !$this->isInherited($class, $test);
            $suite->setTests(\array_values(\array_filter($suite->tests(), $isOwn)));
        }
    }

    private function isTestClass(\ReflectionClass $class): bool
    {
        return $class->getFileName() === $this->job->test
            && $class->isSubclassOf(TestCase::class)
            && !$class->isAbstract()
            && !$class->isAnonymous()
            && \array_filter($class->getMethods(\ReflectionMethod::IS_PUBLIC), [$this, 'isOwnTest']);
    }

    private function isOwnTest(\ReflectionMethod $method): bool
    {
        return $method->getFileName() === $this->job->test && (
            \str_starts_with($method->name, 'test')
            || \preg_match('/@test\b/', (string) $method->getDocComment())
            || $method->getAttributes('PHPUnit\Framework\Attributes\Test')
        );
    }

    private function isInherited(\ReflectionClass $class, object $test): bool
    {
        // A data provider's suite is named Class::method.
        $name = \method_exists(TestSuite::class, 'getName') ? $test->getName(false) : $test->name();
        $method = \preg_replace('/^.*::/', '', $name);
        return $class->hasMethod($method) && $class->getMethod($method)->getFileName() !== $this->job->test;
    }
}
