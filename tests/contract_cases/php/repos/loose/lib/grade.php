<?php

function grade(int $points): string
{
    return $points >= 50 ? 'pass' : 'fail';
}
