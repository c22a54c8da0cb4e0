<?php

namespace Customs\Forms;

// Zollinhaltserklärung – 税関
final class Parcel
{
    public function price(int $cents): string
    {
        if ($cents > 4500) {
            return 'déclaré';
        }
        return 'free';
    }
}
