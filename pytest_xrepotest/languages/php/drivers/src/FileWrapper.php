<?php

declare(strict_types=1);

namespace XRepoTest;

/** Stands in for PHP's file:// wrapper until the focal file is loaded, and passes all else on to it. */
final class FileWrapper
{
    /** @var resource|null Set by PHP. */
    public $context;

    /** @var resource */
    private $handle;

    public static function install(): void
    {
        if (!State::get()->wrapperInstalled) {
            State::get()->wrapperInstalled = true;
            \stream_wrapper_unregister('file');
            \stream_wrapper_register('file', self::class);
        }
    }

    public static function remove(): void
    {
        if (State::get()->wrapperInstalled) {
            State::get()->wrapperInstalled = false;
            \stream_wrapper_restore('file');
        }
    }

    public static function suspended(callable $action): mixed
    {
        $wasInstalled = State::get()->wrapperInstalled;
        self::remove();
        try {
            return $action();
        } finally {
            $wasInstalled && FocalFile::intercept();
        }
    }

    public function stream_open(string $path, string $mode, int $options, ?string &$openedPath): bool
    {
        $openedBy = \debug_backtrace(\DEBUG_BACKTRACE_IGNORE_ARGS, 2)[1]['function'] ?? '';
        return self::suspended(function () use ($path, $mode, $options, $openedBy, &$openedPath): bool {
            $path = \preg_replace('~^file://~', '', $path);
            $path = ($options & \STREAM_USE_PATH ? \stream_resolve_include_path($path) : false) ?: $path;
            $openedPath = \realpath($path) ?: $path;
            $source = FocalFile::serve($openedPath, $openedBy);
            if ($source === null) {
                return (bool) $this->handle = self::quietly(static fn () => \fopen($path, $mode));
            }
            $this->handle = \fopen('php://memory', 'w+');
            \fwrite($this->handle, $source);
            return \rewind($this->handle);
        });
    }

    public function stream_read(int $count): string|false
    {
        return \fread($this->handle, $count);
    }

    public function stream_write(string $data): int|false
    {
        return \fwrite($this->handle, $data);
    }

    public function stream_eof(): bool
    {
        return \feof($this->handle);
    }

    public function stream_seek(int $offset, int $whence): bool
    {
        return \fseek($this->handle, $offset, $whence) === 0;
    }

    public function stream_tell(): int|false
    {
        return \ftell($this->handle);
    }

    public function stream_flush(): bool
    {
        return \fflush($this->handle);
    }

    public function stream_truncate(int $size): bool
    {
        return \ftruncate($this->handle, $size);
    }

    public function stream_lock(int $operation): bool
    {
        // PHP asks with 0 whether locks are supported.
        return $operation === 0 || \flock($this->handle, $operation);
    }

    public function stream_stat(): array|false
    {
        return \fstat($this->handle);
    }

    public function stream_set_option(int $option, int $first, ?int $second): bool
    {
        return $option === \STREAM_OPTION_BLOCKING && \stream_set_blocking($this->handle, (bool) $first);
    }

    /** @return resource */
    public function stream_cast(int $as)
    {
        return $this->handle;
    }

    public function stream_close(): void
    {
        \is_resource($this->handle) && \fclose($this->handle);
    }

    public function stream_metadata(string $path, int $option, mixed $value): bool
    {
        return self::suspended(static fn () => match ($option) {
            \STREAM_META_TOUCH => \touch($path, ...$value),
            \STREAM_META_ACCESS => \chmod($path, $value),
            \STREAM_META_OWNER, \STREAM_META_OWNER_NAME => \chown($path, $value),
            default => \chgrp($path, $value),
        });
    }

    public function url_stat(string $path, int $flags): array|false
    {
        $stat = $flags & \STREAM_URL_STAT_LINK ? 'lstat' : 'stat';
        return self::suspended(static fn () => self::quietly(static fn () => $stat($path)));
    }

    public function unlink(string $path): bool
    {
        return self::suspended(static fn () => \unlink($path));
    }

    public function rename(string $from, string $to): bool
    {
        return self::suspended(static fn () => \rename($from, $to));
    }

    public function mkdir(string $path, int $mode, int $options): bool
    {
        return self::suspended(static fn () => \mkdir($path, $mode, (bool) ($options & \STREAM_MKDIR_RECURSIVE)));
    }

    public function rmdir(string $path, int $options): bool
    {
        return self::suspended(static fn () => \rmdir($path));
    }

    public function dir_opendir(string $path, int $options): bool
    {
        return (bool) $this->handle = self::suspended(static fn () => self::quietly(static fn () => \opendir($path)));
    }

    public function dir_readdir(): string|false
    {
        return \readdir($this->handle);
    }

    public function dir_rewinddir(): bool
    {
        \rewinddir($this->handle);
        return true;
    }

    public function dir_closedir(): bool
    {
        \closedir($this->handle);
        return true;
    }

    /** For failures that PHP reports itself. The @ operator would still reach the test's error handler. */
    private static function quietly(callable $action): mixed
    {
        \set_error_handler(static fn () => true);
        try {
            return $action();
        } finally {
            \restore_error_handler();
        }
    }
}
