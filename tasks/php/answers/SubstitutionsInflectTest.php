<?php

declare(strict_types=1);

use Doctrine\Inflector\Rules\Substitution;
use Doctrine\Inflector\Rules\Substitutions;
use Doctrine\Inflector\Rules\Word;
use PHPUnit\Framework\TestCase;

final class SubstitutionsInflectTest extends TestCase
{
    public function testOnlyTheFirstLetterKeepsItsCase(): void
    {
        $words = new Substitutions(new Substitution(new Word('cow'), new Word('kine')));
        $this->assertSame('kine', $words->inflect('cow'));
        $this->assertSame('Kine', $words->inflect('Cow'));
        $this->assertSame('Kine', $words->inflect('COW'));
        $this->assertSame('kine', $words->inflect('cOW'));
    }

    public function testOtherWordsStay(): void
    {
        $words = new Substitutions(new Substitution(new Word('cow'), new Word('kine')));
        $this->assertSame('Cowl', $words->inflect('Cowl'));
        $this->assertSame('', $words->inflect(''));
    }
}
