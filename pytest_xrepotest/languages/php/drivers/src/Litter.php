<?php

declare(strict_types=1);

namespace XRepoTest;

/** Removes the files that a test left. Looking for them costs far less than the sandbox's command. */
final class Litter
{
    private const CLOSED_TO_TESTS = ['.', '..', '.git', 'vendor', 'node_modules'];

    /** @var array<string, list<string>|false> */
    private array $listings = [];

    public function __construct(string $repository)
    {
        foreach ([sys_get_temp_dir(), '/dev/shm'] as $folder) {
            $this->listings[$folder] = self::names($folder);
        }
        $this->remember($repository);
    }

    public function exists(): bool
    {
        foreach ($this->listings as $folder => $names) {
            if (self::names($folder) !== $names) {
                return true;
            }
        }
        return false;
    }

    public function remove(): void
    {
        $this->exists() && exec((string) getenv('XREPOTEST_TIDY'));
    }

    private function remember(string $folder): void
    {
        $names = self::names($folder);
        if (is_writable($folder)) {
            $this->listings[$folder] = $names;
        }
        foreach (array_diff($names ?: [], self::CLOSED_TO_TESTS) as $name) {
            if (is_dir("$folder/$name") && !is_link("$folder/$name")) {
                $this->remember("$folder/$name");
            }
        }
    }

    private static function names(string $folder): array|false
    {
        return @scandir($folder, SCANDIR_SORT_NONE);
    }
}
