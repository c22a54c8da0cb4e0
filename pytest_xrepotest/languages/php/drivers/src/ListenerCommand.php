<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestSuite;
use PHPUnit\TextUI\Command;

/** The command line of PHPUnit 8 and 9, with one more listener. */
final class ListenerCommand extends Command
{
    /** @param null|\Closure(TestSuite): void $fill Adds the tests to run in place of those that the arguments name. */
    public function __construct(private TestListener $listener, private ?\Closure $fill = null)
    {
    }

    protected function handleArguments(array $argv): void
    {
        parent::handleArguments($argv);
        $this->arguments['listeners'][] = $this->listener;
        if ($this->fill !== null) {
            ($this->fill)($this->arguments['test'] = new TestSuite());
        }
    }
}
