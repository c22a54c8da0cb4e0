<?php

if (!function_exists('str_contains')) {
    function str_contains(string $text, string $part): bool
    {
        return $part === '' || strpos($text, $part) !== false;
    }
}
