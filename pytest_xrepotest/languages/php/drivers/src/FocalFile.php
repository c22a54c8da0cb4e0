<?php

declare(strict_types=1);

namespace XRepoTest;

/** Gives PHP's compiler an edited focal file, while the one on disk stays as it is. */
final class FocalFile
{
    private const LOADERS = ['include', 'include_once', 'require', 'require_once'];

    public static function intercept(): void
    {
        State::get()->focalServed || Job::current()->onDisk || FileWrapper::install();
    }

    /** Leaves the tests PHP's own file functions, but for the moment when a focal class is autoloaded. */
    public static function interceptOnlyAutoloading(): void
    {
        if (!Job::current()->autoloaded) {
            return;
        }
        FileWrapper::remove();
        if (!State::get()->focalServed) {
            $classes = \array_map('strtolower', Job::current()->classes);
            \spl_autoload_register(static function (string $class) use ($classes): void {
                \in_array(\strtolower($class), $classes, true) && self::intercept();
            }, true, true);
        }
    }

    public static function wasServed(): bool
    {
        return State::get()->focalServed;
    }

    /** The edited source, if this is the focal file and it is opened to be run rather than read. */
    public static function serve(string $path, string $openedBy): ?string
    {
        $job = Job::current();
        if (!\in_array($openedBy, self::LOADERS, true) || $path !== $job->focal) {
            return null;
        }
        State::get()->focalServed = true;
        [$source, [$before, $after, $function, $appendix]] = [\file_get_contents($path), $job->version];
        return \substr($source, 0, $before) . \base64_decode($function) . \substr($source, \strlen($source) - $after) . $appendix;
    }
}
