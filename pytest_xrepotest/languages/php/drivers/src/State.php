<?php

declare(strict_types=1);

namespace XRepoTest;

/** What changes while tests run. Static properties would not do: PHPUnit can restore them after each test. */
final class State
{
    public bool $wrapperInstalled = false;
    public bool $focalServed = false;
    /** Calls that the project makes while it starts are not the answer's. */
    public bool $awaitsEntry = false;
    /** What `SplitClass` has yet to hand to the compiler. */
    public string $unread = '';
    public ?Ending $ending = null;
    public ?Ending $lastEnding = null;

    public static function get(): self
    {
        static $state = null;
        return $state ??= new self();
    }
}
