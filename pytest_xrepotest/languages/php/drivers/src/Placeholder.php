<?php

declare(strict_types=1);

namespace XRepoTest;

/** The class that PHPUnit is asked to run. EventRunner puts the answer's tests in place of its own. */
final class Placeholder extends \PHPUnit\Framework\TestCase
{
    public function testWasReplaced(): void
    {
        $this->fail('this version of PHPUnit was not given the tests');
    }
}
