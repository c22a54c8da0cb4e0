<?php

namespace Harbour;

class Dues
{
    public function of(int $tons): int
    {
        if ($tons <= 10) {
            return 5;
        }
        return $tons * rate();
    }

    public function berth(int $metres): string
    {
        return $metres > 20 ? 'quay' : 'pontoon';
    }
}
