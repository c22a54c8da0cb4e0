<?php

declare(strict_types=1);

namespace XRepoTest;

/**
 * Where the system has the repository's package too, as it has those that Composer and PHPUnit are built on, a test
 * could compare a mutant with that copy of the focal file. Linux's Landlock keeps all trials from reading it.
 */
final class InstalledCopy
{
    private const CALLS = 'long syscall(long, ...); int prctl(int, ...); int open(const char *, int); int close(int);';
    private const CREATE_RULES = 444;
    private const ADD_RULE = 445;
    private const OBEY_RULES = 446;
    private const NO_NEW_PRIVILEGES = 38;
    private const PATH_BENEATH = 1;
    private const O_PATH = 0x200000;
    private const READ = 1 << 2;
    /** Any set of rules forbids moving a file between folders, unless it allows that. */
    private const MOVE = 1 << 13;

    public static function hide(string $copy): void
    {
        try {
            $linux = \FFI::cdef(self::CALLS);
        } catch (\Error) {
            return;
        }
        $rules = $linux->syscall(self::CREATE_RULES, \pack('Q', self::READ | self::MOVE), 8, 0);
        if ($rules < 0) {
            return;
        }
        // Rules can only allow, so each neighbour on the way to the copy gets one.
        for ($barred = $copy; $barred !== '/'; $barred = $folder) {
            $folder = \dirname($barred);
            foreach (\array_diff(\scandir($folder), ['.', '..', \basename($barred)]) as $name) {
                if (!\is_link($path = "$folder/$name") && ($file = $linux->open($path, self::O_PATH)) >= 0) {
                    $rule = \pack('Ql', \is_dir($path) ? self::READ | self::MOVE : self::READ, $file);
                    $linux->syscall(self::ADD_RULE, $rules, self::PATH_BENEATH, $rule, 0);
                    $linux->close($file);
                }
            }
        }
        $linux->prctl(self::NO_NEW_PRIVILEGES, 1, 0, 0, 0);
        $linux->syscall(self::OBEY_RULES, $rules, 0);
        $linux->close($rules);
    }
}
