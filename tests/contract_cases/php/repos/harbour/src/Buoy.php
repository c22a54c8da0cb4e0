<?php

namespace Harbour;

class Buoy
{
    public function depth(int $tide): int
    {
        if (function_exists('apcu_fetch')) {
            return apcu_fetch('depth');
        }
        return 4 + $tide;
    }
}
