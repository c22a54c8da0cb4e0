<?php

declare(strict_types=1);

namespace XRepoTest;

use PHPUnit\Framework\TestCase;

/** Tells how far the driver can take an answer without running any of its code. In doubt, the answer is no. */
final class Inert
{
    private const DECLARATIONS = '/^((declare \( strict_types = [01] \) ;|namespace [\w\\\\]+ ;|use [\w\\\\ ,]+(\{\} )?;'
        . '|const \w+ = \d+ ;|(final |abstract )?(class|interface|trait) [\w\\\\ ,]+\{\}) )*+$/D';
    private const OUR_NAMESPACES = '/\bnamespace (XRepoTest|PHPUnit|SebastianBergmann)/i';
    private const HOOKS = ['setUp', 'tearDown', 'setUpBeforeClass', 'tearDownAfterClass'];

    /** Whether the file only declares classes. This uses PHP's own tokens, since no other parser agrees on all. */
    public static function isToLoad(string $source): bool
    {
        if (!\class_exists(\PhpToken::class, false)) {
            return false;
        }
        [$outline, $braces, $brackets] = ['', 0, 0];
        foreach (\PhpToken::tokenize($source) as $token) {
            if ($brackets || $token->is(\T_ATTRIBUTE)) {
                // PHPUnit evaluates the arguments of its attributes.
                if ($token->is([\T_NEW, \T_FUNCTION, \T_FN])) {
                    return false;
                }
                $brackets += (int) $token->is([\T_ATTRIBUTE, \ord('[')]) - (int) $token->is(\ord(']'));
            } elseif ($token->is([\ord('{'), \T_CURLY_OPEN, \T_DOLLAR_OPEN_CURLY_BRACES])) {
                $outline .= $braces++ ? '' : '{} ';
            } elseif ($token->is(\ord('}'))) {
                $braces--;
            } elseif (!$braces && !$token->isIgnorable()) {
                $outline .= $token->is(\T_INLINE_HTML) ? '? ' : "$token->text ";
            }
        }
        return \preg_match(self::DECLARATIONS, $outline) === 1 && \preg_match(self::OUR_NAMESPACES, $outline) === 0;
    }

    /**
     * Whether PHPUnit can make tests of these classes and call nothing in them.
     *
     * @param list<\ReflectionClass> $classes
     */
    public static function isToCollect(string $source, array $classes): bool
    {
        foreach ($classes as $class) {
            // A trait can bring the name of a data provider from another file.
            if ($class->getParentClass()->name !== TestCase::class || $class->getTraitNames()) {
                return false;
            }
            foreach ($class->getMethods() as $method) {
                $isCalled = \str_starts_with($method->name, '__') || \method_exists(TestCase::class, $method->name);
                if ($isCalled && $method->class === $class->name && !\in_array($method->name, self::HOOKS, true)) {
                    return false;
                }
            }
        }
        return \stripos($source, 'provider') === false;
    }
}
