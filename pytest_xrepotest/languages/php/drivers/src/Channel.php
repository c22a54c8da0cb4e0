<?php

declare(strict_types=1);

namespace XRepoTest;

/** The connection to the sandbox. */
final class Channel
{
    /** "run", "join" or "serve". */
    public string $role;
    public string $request;

    private string $seal = '';

    /** @param resource|null $socket */
    private function __construct(private $socket)
    {
    }

    public static function connect(): self
    {
        $channel = new self(\stream_socket_client('unix://' . \getenv('XREPOTEST_CHANNEL')));
        \stream_set_timeout($channel->socket, -1);
        [$channel->role, $channel->request] = \explode(' ', $channel->receive(), 2);
        if ($channel->role === 'run') {
            [$secret, $channel->request] = \explode(' ', $channel->request, 2);
            $channel->seal = "$secret ";
        }
        return $channel;
    }

    /** Empty once the sandbox has gone. */
    public function receive(): string
    {
        return \rtrim((string) \fgets($this->socket), "\n");
    }

    public function send(string ...$lines): void
    {
        \fwrite($this->socket, $this->seal . \implode("\n$this->seal", $lines) . "\n");
    }

    public function close(): void
    {
        \fclose($this->socket);
        [$this->socket, $this->seal] = [null, ''];
    }

    /**
     * Leaves nothing in this object, which a test can find in a stack trace.
     *
     * Reflection opens every property and argument, and every closure that they hold. It does not reach a local
     * variable or a shutdown function, so keep the result only there.
     *
     * @return \Closure(array): void
     */
    public function takeReporter(): \Closure
    {
        [$socket, $seal] = [$this->socket, $this->seal];
        [$this->socket, $this->seal] = [null, ''];
        return static function (array $facts) use ($socket, $seal): void {
            $line = \json_encode($facts, \JSON_INVALID_UTF8_IGNORE);
            // A test's stream filter would see what fwrite sends, and its error handler the arguments of a failed call.
            \set_error_handler(static fn () => true);
            \is_resource($socket) && \stream_socket_sendto($socket, "\n$seal$line\n");
            \restore_error_handler();
        };
    }
}
