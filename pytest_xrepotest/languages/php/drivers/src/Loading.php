<?php

declare(strict_types=1);

namespace XRepoTest;

/**
 * Loads the focal file with no answer present, and fails if the repository cannot. Reports which of the job's names
 * nothing defines, and which PHP itself does.
 */
final class Loading
{
    public static function run(Job $job, Channel $channel): void
    {
        $report = $channel->takeReporter();
        $job->loadFramework();
        $job->loadProject();
        Runner::create(new Tally())->run(static function () use ($job, $report): void {
            $report(['undefined' => self::definedBy(null, $job->names), 'builtIn' => self::definedBy('PHP', $job->names)]);
            spl_autoload_register(static fn (string $class) => self::loadFrom($job->repository, $class));
            try {
                require_once $job->focal;
            } catch (\Throwable $error) {
                // A test can define a function or a constant before it loads the file.
                if (!preg_match('/^(Call to undefined function|Undefined constant)/', $error->getMessage())) {
                    printf("%s: %s in %s:%d\n", $error::class, $error->getMessage(), $error->getFile(), $error->getLine());
                    exit(1);
                }
            }
            Ending::withStatus(0);
        }, true);
    }

    /** A test can require a file that no autoloader knows. */
    private static function loadFrom(string $repository, string $class): void
    {
        $folders = new \RecursiveCallbackFilterIterator(
            new \RecursiveDirectoryIterator($repository, \FilesystemIterator::SKIP_DOTS),
            static fn (\SplFileInfo $entry) => $entry->isDir()
                ? $entry->getFilename() !== 'vendor'
                : in_array($entry->getExtension(), ['php', 'inc'], true) && $entry->isReadable(),
        );
        $parts = explode('\\', $class);
        $declaration = '/^[\w\s<?]*\b(class|interface|trait|enum)\s+' . array_pop($parts) . '\b/mi';
        $namespace = '/\bnamespace\s+' . preg_quote(implode('\\', $parts)) . '\s*[;{]/i';
        foreach (new \RecursiveIteratorIterator($folders) as $path => $entry) {
            $source = file_get_contents($path);
            if (preg_match($declaration, $source) && (!$parts || preg_match($namespace, $source))) {
                require_once $path;
                return;
            }
        }
    }

    private static function definedBy(?string $author, array $names): array
    {
        return array_values(array_filter($names, static fn (string $name): bool => $author === match (true) {
            function_exists($name) => (new \ReflectionFunction($name))->isInternal() ? 'PHP' : 'project',
            class_exists($name) => (new \ReflectionClass($name))->isInternal() ? 'PHP' : 'project',
            default => null,
        }));
    }
}
