<?php

namespace Postage;

if (!function_exists('Postage\stamp')) {
    function stamp(): int { return 85; }
}

function boxes(int $items): int
{
    $boxes = 0;
    while ($items > 0) {
        $items -= 12;
        $boxes++;
    }
    return $boxes;
}
