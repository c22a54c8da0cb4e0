<?php

declare(strict_types=1);

namespace XRepoTest;

/** Compiles the focal class once for all trials, without the focal method. Each trial adds its own as a trait. */
final class SplitClass
{
    private const SCHEME = 'xrepotest-part';

    /** @var resource|null Set by PHP. */
    public $context;

    /** In the driver. The class is declared when a test first needs it, as an autoloader would. */
    public static function compile(Job $job): void
    {
        [$class, $before] = \array_map('base64_decode', $job->split);
        $declare = self::asFocalFile($class);
        State::get()->focalServed = true;
        \spl_autoload_register(static function (string $name) use ($job, $declare, $before): void {
            if (\strcasecmp($name, $job->classes[0]) === 0) {
                self::asFocalFile($before . \base64_decode($job->version[2]) . '}');
                $declare();
            }
        }, true, true);
    }

    /** Unlike `eval`, this gives the code the file's name. */
    private static function asFocalFile(string $source): mixed
    {
        State::get()->unread = $source;
        \stream_wrapper_register(self::SCHEME, self::class);
        try {
            return require self::SCHEME . '://';
        } finally {
            \stream_wrapper_unregister(self::SCHEME);
        }
    }

    public function stream_open(string $path, string $mode, int $options, ?string &$openedPath): bool
    {
        $openedPath = Job::current()->focal;
        return true;
    }

    public function stream_read(int $count): string
    {
        $state = State::get();
        [$chunk, $state->unread] = [\substr($state->unread, 0, $count), \substr($state->unread, $count)];
        return $chunk;
    }

    public function stream_eof(): bool
    {
        return State::get()->unread === '';
    }

    public function stream_stat(): array
    {
        return [];
    }

    public function stream_set_option(): bool
    {
        return false;
    }
}
