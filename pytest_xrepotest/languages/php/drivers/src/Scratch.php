<?php

declare(strict_types=1);

namespace XRepoTest;

/** Undoes what a test did to files. Looking for changes costs far less than the sandbox's command. */
final class Scratch
{
    private const CLOSED_TO_TESTS = ['.', '..', '.git', 'vendor', 'node_modules'];

    /** @var list<string> */
    private array $paths;
    private array $untouched;

    public function __construct(string $repository)
    {
        $this->paths = [sys_get_temp_dir(), '/dev/shm'];
        $this->remember($repository);
        $this->untouched = $this->states();
    }

    public function isUsed(): bool
    {
        return $this->states() !== $this->untouched;
    }

    public function tidy(): void
    {
        if ($this->isUsed()) {
            exec((string) getenv('XREPOTEST_TIDY'));
            $this->untouched = $this->states();
        }
    }

    private function remember(string $path): void
    {
        $this->paths[] = $path;
        if (is_dir($path) && !is_link($path)) {
            foreach (array_diff(@scandir($path) ?: [], self::CLOSED_TO_TESTS) as $name) {
                $this->remember("$path/$name");
            }
        }
    }

    /** PHP gives times in whole seconds only, so all else that a change can show in is compared too. */
    private function states(): array
    {
        clearstatcache();
        $states = [];
        foreach ($this->paths as $path) {
            $status = @lstat($path);
            $states[] = $status ? [$status['ino'], $status['mode'], $status['size'], $status['mtime'], $status['ctime']] : null;
            if (is_dir($path)) {
                $states[] = @scandir($path, SCANDIR_SORT_NONE);
            }
        }
        return $states;
    }
}
