<?php

// Does the job that arrives over the channel, or first becomes a fork server.

declare(strict_types=1);

namespace XRepoTest;

require_once __DIR__ . '/classes.php';

(static function (): void {
    // This file is required by `php -r`, which keeps no script open for the children of a server to share.
    foreach (['PHP_SELF', 'SCRIPT_NAME', 'SCRIPT_FILENAME', 'PATH_TRANSLATED'] as $name) {
        $_SERVER[$name] = __FILE__;
    }
    $channel = Channel::connect();
    if ($channel->role === 'serve') {
        require_once __DIR__ . '/src/Server.php';
        $channel = Server::serve($channel);
    }
    $job = Job::current()->assign($channel->request);
    if (!\class_exists(__NAMESPACE__ . "\\$job->kind", false)) {
        require_once __DIR__ . "/src/$job->kind.php";
    }
    (__NAMESPACE__ . "\\$job->kind")::run($job, $channel);
})();
