<?php

require_once 'Hydraulics/Pump.php';

function lift(int $tons): int
{
    return $tons - 1;
}
