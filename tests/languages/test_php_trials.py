"""The shortcuts of PHP's trials give each mutant the fate that it has under PHPUnit in a fresh process."""

import json

import pytest

from pytest_xrepotest import load_tasks
from pytest_xrepotest.languages.php.packages import Packages
from pytest_xrepotest.records import Outcome
from tests.support.rebuilding import disagreements, environments, mutants_of_task
from tests.support.shops import crawl, write_files

pytestmark = pytest.mark.docker

FEE = "static function fee(int $days): int {\n return $days > 2 ? $days * 3 : 1;\n }"
CHECK = "$this->assertSame([1, 9], [Till::fee(2), Till::fee(3)]);"
PLAIN = f"function testFee() {{ {CHECK} }}"
SKIPS = "function testSkip() { $this->markTestSkipped(); }"
RAISES = "function testWarning() { $this->assertFalse(file_get_contents('/missing')); }"
#: The class, a test of it, and whether the class is split.
CLASSES = {
    "plain": (f"final class Till {{\n {FEE}\n}}", CHECK, True),
    "enum": (f"enum Till {{\n case Open;\n {FEE}\n}}", CHECK, True),
    "trait": (f"trait Till {{\n {FEE}\n}}", "$this->assertSame(9, (new class { use Till; })::fee(3));", True),
    "lines, comments and names": (
        "/** Till */ class Till extends \\ArrayObject {\r\n const A = 1; // note\r\n /** Fee */\r\n #[Pure]\r\n"
        " private function fee(int $days): array {\r\n static $calls = 0;\r\n"
        " return [$days * 3, ++$calls, __LINE__, __CLASS__, basename(__FILE__), parent::count()];\r\n }\r\n"
        " const B = __LINE__;\r\n}",
        "$fee = new ReflectionMethod(Till::class, 'fee');"
        "$this->assertSame([9, 1, 8, Till::class, 'Till.php', 0], $fee->invoke(new Till(), 3));"
        "$comments = [$fee->getDocComment(), $fee->getDeclaringClass()->getDocComment()];"
        "$this->assertSame([10, '/** Fee */', '/** Till */'], [Till::B, ...$comments]);",
        True,
    ),
    "its own name": (
        "class Till {\n static function fee(int $days): string {\n return __METHOD__ . $days * 3;\n }\n}",
        "$this->assertSame('Shop\\Till::fee9', Till::fee(3));",
        False,
    ),
    "a second class": (f"class Till extends Base {{\n {FEE}\n}}\nclass Base {{}}", CHECK, False),
    "a statement": (f"class Till {{\n {FEE}\n}}\ndefine('OPEN', 1);", f"{CHECK} $this->assertSame(1, OPEN);", False),
    "promoted properties": (
        "class Till {\n function __construct(public int $days) {\n $this->fee = $days * 3;\n }\n public $fee;\n}",
        "$this->assertSame(['days' => 3, 'fee' => 9], (array) new Till(3));",
        False,
    ),
}
#: The members of a test class, and whether they are called directly.
TESTS = {
    "hooks": (
        "private $days; function setUp(): void { $this->days = 3; }"
        "function testFee() { $this->fee = Till::fee($this->days); $this->assertIsInt($this->fee); } private $fee;"
        "function tearDown(): void { $this->status()->isSuccess() && $this->assertSame(9, $this->fee); }",
        True,
    ),
    "an expected exception": (
        "function testFee() { $this->expectExceptionMessage('9'); throw new Exception(Till::fee(3)); }",
        True,
    ),
    "a mock": (
        "function testFee() { $mock = $this->createMock(Countable::class);"
        "$mock->expects($this->exactly(9))->method('count');"
        "array_map(fn () => $mock->count(), range(1, min(20, Till::fee(3)))); }",
        True,
    ),
    "a warning": (f"{RAISES} {PLAIN}", True),
    "expected output": ("function testFee() { $this->expectOutputString('9'); echo Till::fee(3); }", False),
    "a skip": (f"{SKIPS} {PLAIN}", False),
    "a skip that only mutants cause": (
        "function testFee() { Till::fee(3) === 9 || $this->markTestSkipped(); $this->assertSame(1, Till::fee(2)); }",
        False,
    ),
    "a handler that only mutants leave": (
        "function testFirst() { Till::fee(3) === 9 || set_error_handler(fn () => throw new Error());"
        f"$this->assertSame(1, Till::fee(2)); }} {RAISES}",
        False,
    ),
    "a folder that only mutants leave": (
        "function testFirst() { Till::fee(3) === 9 || chdir('/'); $this->assertSame(1, Till::fee(2)); }"
        "function testSecond() { $this->assertFileExists('composer.json'); }",
        False,
    ),
}


@pytest.fixture
def scored(judges, tmp_path, monkeypatch):
    """Checks the fates, and returns the job of trials that took the fewest shortcuts."""
    jobs, drive = [], Packages.drive
    monkeypatch.setattr(Packages, "drive", lambda *given, **more: jobs.append(given[2]) or drive(*given, **more))

    def score(source, members):
        manifest = json.dumps({"autoload": {"classmap": ["src"]}})
        files = {"composer.json": manifest, "src/Till.php": f"<?php declare(strict_types=1); namespace Shop;\n{source}"}
        crawl(tmp_path / "t.jsonl", write_files(tmp_path / "till", files), "--no-filters")
        (task,) = load_tasks(tmp_path / "t.jsonl")
        head = "<?php use Shop\\Till; use PHPUnit\\Framework\\{TestCase, Attributes\\Test};"
        verdict = judges(mutation=True).judge(task, f"{head}\nclass TillTest extends TestCase {{ {members} }}")
        assert verdict.outcome is Outcome.PASSED, verdict.log
        assert verdict.mutation_score > 0
        slowest = min((each for each in jobs if each["kind"] == "Mutants"), key=len)
        with environments() as pool:
            assert disagreements(pool, task, verdict, mutants_of_task(task)) == []
        return slowest

    return score


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_is_split_only_where_it_acts_the_same(scored, name):
    source, check, is_split = CLASSES[name]
    job = scored(source, f"function testFee() {{ {check} }}")
    assert (job.get("forksLate"), bool(job.get("split"))) == (True, is_split)


@pytest.mark.parametrize("name", TESTS)
def test_tests_are_called_directly_only_where_phpunit_would_do_no_more(scored, name):
    members, is_direct = TESTS[name]
    job = scored(CLASSES["plain"][0], members)
    assert (job.get("forksLate"), "callsDirectly" in job) == (True, is_direct)


@pytest.mark.parametrize(
    ("member", "is_tried"),
    [
        ("/** @covers Till */ #[Test] function marked() {}", True),
        ("#[PHPUnit\\Framework\\Attributes\\Before] function marked() {}", False),
        ("/** @after */ function marked() {}", False),
        ("static function tearDownAfterClass(): void {}", False),
    ],
)
def test_only_marks_that_change_nothing_allow_direct_calls(scored, member, is_tried):
    """Direct calls give up at the skip, which shows that they were tried."""
    job = scored(CLASSES["plain"][0], f"{member} {SKIPS} {PLAIN}")
    assert ("callsDirectly" not in job) == is_tried


def test_a_test_that_sees_the_split_class_earns_its_kills_without_shortcuts(scored):
    job = scored(CLASSES["plain"][0], f"function testFee() {{ {CHECK} $this->assertEmpty(class_uses(Till::class)); }}")
    assert "forksLate" not in job
