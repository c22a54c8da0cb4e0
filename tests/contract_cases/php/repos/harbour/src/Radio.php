<?php

namespace Harbour;

class Radio
{
    public function call(string $url): bool
    {
        return $url !== '' && curl_init($url) !== false;
    }
}
