<?php

declare(strict_types=1);

namespace XRepoTest;

/**
 * Holds PHPUnit's classes and forks for each run. It runs none of their code, and none of the project's.
 * So it makes no file and can load them as root, their owner, for whom fuse-overlayfs is three times as fast.
 */
final class Server
{
    /** Returns only in a child, with that child's own connection. */
    public static function serve(Channel $channel): Channel
    {
        $user = (int) $channel->request;
        $streams = count(get_resources('stream'));
        self::load(json_decode(file_get_contents(getenv('XREPOTEST_SERVED')), true));
        // A PHAR stays open, and APCu has shared memory. Either would carry something from one answer to the next.
        $sharesMemory = preg_match('/^\S+ .w.s /m', file_get_contents('/proc/self/maps'));
        if ($sharesMemory || count(get_resources('stream')) > $streams) {
            exit(1);
        }
        $channel->send('ready');
        while ($channel->receive() === 'fork') {
            $child = pcntl_fork();
            if ($child === 0) {
                $channel->close();
                return self::becomeRun($user);
            }
            if ($child < 0 || pcntl_waitpid($child, $status) !== $child) {
                break;
            }
            $channel->send((string) (pcntl_wifexited($status) ? pcntl_wexitstatus($status) : 128 + pcntl_wtermsig($status)));
        }
        exit(1);
    }

    /** @param array{framework: ?string, classes: array<string, string>} $served */
    private static function load(array $served): void
    {
        Coverage::leaveOutAllBut(__FILE__);
        if ($served['framework'] !== null) {
            require_once $served['framework'];
        }
        ClassFiles::load($served['classes']);
        Runner::load();
    }

    private static function becomeRun(int $user): Channel
    {
        posix_setuid($user) || exit(1);
        clearstatcache(true);
        chdir(getenv('XREPOTEST_PACKAGE'));
        $_SERVER['REQUEST_TIME'] = (int) $_SERVER['REQUEST_TIME_FLOAT'] = microtime(true);
        mt_srand();
        return Channel::connect();
    }
}
