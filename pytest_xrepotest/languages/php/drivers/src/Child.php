<?php

declare(strict_types=1);

namespace XRepoTest;

/** A forked process that ends by handing its parent one result. */
final class Child
{
    /** @param resource $socket */
    private function __construct(private int $process, private $socket)
    {
    }

    /** Returns in both processes. */
    public static function fork(): self
    {
        [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $process = pcntl_fork();
        if ($process < 0) {
            exit(1);
        }
        if ($process === 0) {
            posix_setpgid(0, 0);
        }
        return new self($process, $process === 0 ? $theirs : $ours);
    }

    public function isThisProcess(): bool
    {
        return $this->process === 0;
    }

    /** Ends at once, since PHP's orderly shutdown takes longer than most tests. */
    public function end(array $result): void
    {
        fwrite($this->socket, json_encode($result, JSON_INVALID_UTF8_IGNORE) . "\n");
        posix_kill(getmypid(), SIGKILL);
    }

    /** The child's result with the CPU time that it took, or else the outcome of a child that gave none. */
    public function wait(int $wallSeconds): array
    {
        pcntl_signal(SIGALRM, static fn () => null, false);
        pcntl_alarm($wallSeconds);
        $ended = pcntl_waitpid($this->process, $status, 0, $usage) === $this->process;
        pcntl_alarm(0);
        pcntl_signal(SIGALRM, SIG_DFL);
        posix_kill(-$this->process, SIGKILL);
        if (!$ended) {
            posix_kill($this->process, SIGKILL);
            pcntl_waitpid($this->process, $status);
        }
        if (!$ended || (pcntl_wifsignaled($status) && pcntl_wtermsig($status) === SIGXCPU)) {
            return ['outcome' => 'timeout'];
        }
        stream_set_blocking($this->socket, false);
        $result = json_decode((string) fgets($this->socket), true);
        $seconds = $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec'];
        $seconds += ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
        return is_array($result) ? $result + ['seconds' => $seconds] : ['outcome' => 'crash'];
    }
}
