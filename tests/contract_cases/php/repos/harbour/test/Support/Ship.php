<?php

namespace Harbour\Test\Support;

class Ship
{
    public static int $due = 0;

    public function testEngine(): bool
    {
        return true;
    }
}
