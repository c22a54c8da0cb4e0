<?php

declare(strict_types=1);

namespace XRepoTest;

/** Finds the classes that one process has loaded, so that another can load them before it forks. */
final class ClassFiles
{
    /** @return list<string> */
    public static function declared(): array
    {
        return [...\get_declared_interfaces(), ...\get_declared_traits(), ...\get_declared_classes()];
    }

    /**
     * The classes that are allowed, as is all that they build on. An alias has no file.
     *
     * @param list<string> $names
     * @param \Closure(string, string): bool $isAllowed Takes the file and the short name of a class.
     * @return array<string, string> Each file by its class, in lower case.
     */
    public static function of(array $names, \Closure $isAllowed): array
    {
        $files = [];
        foreach ($names as $name) {
            if (\class_exists($name, false) || \interface_exists($name, false) || \trait_exists($name, false)) {
                $class = new \ReflectionClass($name);
                if (!$class->isInternal() && \strcasecmp($class->name, $name) === 0 && self::buildsOn($class, $isAllowed)) {
                    $files[\strtolower($name)] = $class->getFileName();
                }
            }
        }
        return $files;
    }

    /** @param array<string, string> $files */
    public static function load(array $files): void
    {
        self::loadingOnly($files, static fn () => \array_map('class_exists', \array_keys($files)));
    }

    /**
     * Ends the process if the action needs a class that is neither loaded nor listed.
     *
     * @param array<string, string> $files
     */
    public static function loadingOnly(array $files, \Closure $action): void
    {
        $load = static function (string $class) use ($files): void {
            require_once $files[\strtolower($class)] ?? exit(1);
        };
        \spl_autoload_register($load, true, true);
        $action();
        \spl_autoload_unregister($load);
    }

    private static function buildsOn(\ReflectionClass $class, \Closure $isAllowed): bool
    {
        if ($class->isInternal()) {
            return true;
        }
        foreach (\array_filter([$class->getParentClass(), ...\array_values($class->getInterfaces() + $class->getTraits())]) as $base) {
            if (!self::buildsOn($base, $isAllowed)) {
                return false;
            }
        }
        return $isAllowed($class->getFileName(), $class->getShortName());
    }
}
