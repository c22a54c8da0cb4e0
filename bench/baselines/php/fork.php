<?php

// The least that gives each mutant a process of its own: a fork that compiles its file and runs the test under PHPUnit.
// It has no controls, rewrites, probes or limits, and undoes nothing. The kills and seconds go to /tmp/floor.json.
//
//   php fork.php FOLDER...    in a repository. Each folder has `test.php`, `focal` with a path, and `mutants/*.php`.

declare(strict_types=1);

use PHPUnit\Event;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestSuite;
use PHPUnit\TextUI\{CliArguments, Configuration, XmlConfiguration};

require '/usr/share/php/PHPUnit/Autoload.php';

final class Rehearsal extends TestCase
{
    public function testPassing(): void
    {
        $this->assertEquals([1], [1]);
        $this->expectException(DomainException::class);
        throw new DomainException();
    }

    public function testFailing(): void
    {
        $this->assertSame('a', 'b');
    }
}

final class FirstFailure implements Event\Tracer\Tracer
{
    public static bool $ends = false;

    public function trace(Event\Event $event): void
    {
        if (self::$ends && ($event instanceof Event\Test\Failed || $event instanceof Event\Test\Errored)) {
            posix_kill(getmypid(), SIGTERM);
        }
    }
}

/** Whether the child got to its end. A signal spares it the time that PHP takes to free its memory. */
function inFork(Closure $work): bool
{
    if (!($child = pcntl_fork())) {
        $work();
        posix_kill(getmypid(), SIGKILL);
    }
    pcntl_waitpid($child, $status);
    return $status === SIGKILL;
}

function loadTest(string $folder, string $focal): ReflectionClass
{
    // Composer loads a file of functions at once, unless it believes that it has.
    $hasClass = preg_match('/^[a-z ]*(class|trait|enum) /m', file_get_contents($focal));
    foreach (is_file($list = 'vendor/composer/autoload_files.php') ? require $list : [] as $id => $file) {
        $GLOBALS['__composer_autoload_files'][$id] = !$hasClass;
    }
    require 'vendor/autoload.php';
    require "$folder/test.php";
    return new ReflectionClass(current(preg_grep('/Test$/', array_reverse(get_declared_classes()))));
}

/** The classes that the test uses and that can be loaded without the focal file. */
function sharedClasses(string $focal): array
{
    $isApart = static fn (string $name): bool => !array_filter(
        [$name, ...class_parents($name), ...class_uses($name)],
        static fn (string $each): bool => (new ReflectionClass($each))->getFileName() === $focal,
    );
    return array_values(array_filter([...get_declared_interfaces(), ...get_declared_classes()], $isApart));
}

$settings = (new CliArguments\Builder())->fromParameters([]);
Configuration\Registry::init($settings, XmlConfiguration\DefaultConfiguration::create());
Event\Facade::instance()->registerTracer(new FirstFailure());
PHPUnit\TestRunner\TestResult\Facade::init();
Event\Facade::instance()->seal();
TestSuite::fromClassReflector(new ReflectionClass(Rehearsal::class))->run();
FirstFailure::$ends = true;

$seconds = microtime(true) - $_SERVER['REQUEST_TIME_FLOAT'];
$kills = 0;
foreach (array_slice($argv, 1) as $folder) {
    $focal = realpath(file_get_contents("$folder/focal"));
    // This stands for the clean run, which is not timed.
    inFork(static function () use ($folder, $focal): void {
        $class = loadTest($folder, $focal);
        require_once $focal;
        TestSuite::fromClassReflector($class)->run();
        file_put_contents("$folder/classes", json_encode(sharedClasses($focal)));
    }) || exit("$folder: the test does not pass\n");
    $started = microtime(true);
    inFork(static function () use ($folder, $focal): void {
        $class = loadTest($folder, $focal);
        array_map('class_exists', json_decode(file_get_contents("$folder/classes")));
        $suite = TestSuite::fromClassReflector($class);
        $isKilled = static fn (string $mutant): bool => !inFork(static function () use ($mutant, $suite): void {
            require $mutant;
            $suite->run();
        });
        file_put_contents("$folder/kills", count(array_filter(glob("$folder/mutants/*.php"), $isKilled)));
    });
    $seconds += microtime(true) - $started;
    $kills += (int) file_get_contents("$folder/kills");
}
file_put_contents('/tmp/floor.json', json_encode(['kills' => $kills, 'seconds' => $seconds]));
