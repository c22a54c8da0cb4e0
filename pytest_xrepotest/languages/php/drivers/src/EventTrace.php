<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Event;

/** Follows PHPUnit 10 and later. */
final class EventTrace extends Trace implements Event\Tracer\Tracer
{
    public function trace(Event\Event $event): void
    {
        match ($event::class) {
            Event\Test\PreparationStarted::class => $event->test()->isTestMethod()
                && $this->start($event->test()->className(), $event->test()->methodName()),
            Event\Test\Skipped::class, Event\Test\MarkedIncomplete::class => $this->endAs('skipped'),
            Event\Test\Failed::class, Event\Test\Errored::class => $this->endAs('failed'),
            Event\Test\Finished::class, Event\TestSuite\Finished::class => $this->finish(),
            default => null,
        };
    }

    /** A test that ends in its set-up is never said to have finished. */
    private function endAs(string $status): void
    {
        $this->status = $status;
        $this->finish();
    }
}
