<?php

declare(strict_types=1);

namespace XRepoTest;

/** Tells whether a project's set-up leaves a file, a stream or a process, which trials could not share. */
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

    private function remember(string $path): void
    {
        $this->paths[] = $path;
        if (is_dir($path) && !is_link($path)) {
            foreach (array_diff(@scandir($path) ?: [], self::CLOSED_TO_TESTS) as $name) {
                $this->remember("$path/$name");
            }
        }
    }

    /** PHPUnit's printer has a stream of its own. */
    private function isOpen(mixed $resource): bool
    {
        $type = get_resource_type($resource);
        return $type === 'process' || (str_ends_with($type, 'stream') && !str_starts_with(stream_get_meta_data($resource)['uri'] ?? '', 'php://std'));
    }

    /** PHP gives times in whole seconds only, so all else that a change can show in is compared too. */
    private function states(): array
    {
        clearstatcache();
        $states = [getrusage(1)['ru_minflt'], count(array_filter(get_resources(), [$this, 'isOpen']))];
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
