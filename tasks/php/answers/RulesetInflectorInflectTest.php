<?php

declare(strict_types=1);

use Doctrine\Inflector\Rules\Pattern;
use Doctrine\Inflector\Rules\Patterns;
use Doctrine\Inflector\Rules\Ruleset;
use Doctrine\Inflector\Rules\Substitution;
use Doctrine\Inflector\Rules\Substitutions;
use Doctrine\Inflector\Rules\Transformation;
use Doctrine\Inflector\Rules\Transformations;
use Doctrine\Inflector\Rules\Word;
use Doctrine\Inflector\RulesetInflector;
use PHPUnit\Framework\TestCase;

final class RulesetInflectorInflectTest extends TestCase
{
    public function testRulesApplyInOrder(): void
    {
        $inflector = new RulesetInflector($this->ruleset('/x$/', 'xes'));
        $this->assertSame('flax', $inflector->inflect('flax'));
        $this->assertSame('oxen', $inflector->inflect('ox'));
        $this->assertSame('boxes', $inflector->inflect('box'));
        $this->assertSame('cat', $inflector->inflect('cat'));
    }

    public function testLaterRulesetsGetWhatIsLeft(): void
    {
        $inflector = new RulesetInflector($this->ruleset('/x$/', 'xes'), $this->ruleset('/$/', 's'));
        $this->assertSame('boxes', $inflector->inflect('box'));
        $this->assertSame('cats', $inflector->inflect('cat'));
        $this->assertSame('', $inflector->inflect(''));
    }

    private function ruleset(string $pattern, string $ending): Ruleset
    {
        return new Ruleset(
            new Transformations(new Transformation(new Pattern($pattern), $ending)),
            new Patterns(new Pattern('flax')),
            new Substitutions(new Substitution(new Word('ox'), new Word('oxen'))),
        );
    }
}
