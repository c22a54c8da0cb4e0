<?php

use Harbour\Test\Support\Ship;

require __DIR__ . '/../vendor/autoload.php';

define('FLAG', 'blue');

function rate(): int
{
    return 2;
}

// Each run must find this folder, and the call to the code under test is no answer's doing.
is_dir($folder = sys_get_temp_dir() . '/harbour') || mkdir($folder);
Ship::$due = (new Harbour\Dues())->of(1) * rate();
