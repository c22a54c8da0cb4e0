<?php

namespace Postage;

/** @codeCoverageIgnore */
class Parcel
{
    public function __construct(public int $grams)
    {
    }

    public function price(string $zone): int
    {
        return match ($zone) {
            'home' => 300,
            'europe' => 700,
            default => 1500,
        };
    }

    public function size(): string
    {
        try {
            if ($this->grams < 0) {
                throw new \RangeException('a negative weight');
            }
        } catch (\RangeException) {
            return 'unknown';
        }
        switch (intdiv($this->grams, 1000)) {
            case 0:
                return 'small';
                break;
            default:
                return sprintf(
                    '%s (%d g)',
                    'large',
                    $this->grams,
                );
        }
    }

    public function labels(): \Generator
    {
        yield 'front';
        yield 'back';
    }
}
