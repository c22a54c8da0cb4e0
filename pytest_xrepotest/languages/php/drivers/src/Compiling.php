<?php

declare(strict_types=1);

namespace XRepoTest;

/** Reports whether the job's source compiles. It holds only blocks that never run. */
final class Compiling
{
    public static function run(Job $job, Channel $channel): void
    {
        eval(\base64_decode($job->source));
        $channel->takeReporter()(['compiles' => true]);
        \function_exists('posix_kill') && Ending::now();
    }
}
