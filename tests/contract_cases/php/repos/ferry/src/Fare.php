<?php

declare(strict_types=1);

namespace Ferry;

final class Fare
{
    /** Cents for each member of a party. */
    public static function each(array $ages, bool $withCar): int
    {
        if (count($ages) === 0) {
            return 0;
        }
        $cents = $withCar ? 900 : 100;
        foreach ($ages as $age) {
            if ($age >= 18) {
                $cents += 400;
            } else {
                $cents += $age * 10;
            }
        }
        return intdiv($cents, count($ages));
    }
}
