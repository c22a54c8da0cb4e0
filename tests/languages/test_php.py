"""PHP beyond the contract: its parsers, its operators, and the other toolchains and repositories that it meets."""

import json
import re
import shutil
from collections import Counter
from contextlib import contextmanager
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_xrepotest import load_tasks
from pytest_xrepotest.benchmarks.unit.evaluation import classify
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.php import answers, language, probes
from pytest_xrepotest.languages.php.coverage import covered_lines
from pytest_xrepotest.languages.php.names import mentions
from pytest_xrepotest.mutation import mutants as mutation
from pytest_xrepotest.mutation.disguises import Disguises
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Edit, Focal, Mutant
from pytest_xrepotest.records import Fate, Outcome
from tests.support.cases import case_named, repos_of, task_record, write_jsonl
from tests.support.rebuilding import environments
from tests.support.shops import crawl, write_files

PHP = language()
seeded = settings(derandomize=True, database=None, deadline=None)


def focal_of(code):
    source = f"<?php\n{code}".encode()
    return Focal("src/f.php", source, PHP.functions(source)[0])


def mutated(code):
    return {mutant.focal.function.text for mutant in mutants_of(PHP, focal_of(code))}


def a_test(name, body="", head="<?php\n"):
    return f"{head}class {name} extends TestCase {{ function testIt() {{ {body} }} }}"


BRANCHES = """function f($x) {
    // a comment
    do {
        $x--;
    } while ($x > 9);
    if ($x) {
        return g(
            $x,
        );
        echo 'dead';
    } elseif (h()) {
        return 2;
    } else {
        return 3;
    }
}"""


@seeded
@given(st.frozensets(st.integers(0, 30)))
def test_executable_lines_do_not_depend_on_the_hits(hits):
    assert list(covered_lines(focal_of(BRANCHES).function, hits)) == [6, 5, 7, 8, 12, 13, 15]


def test_a_statement_ran_if_any_of_its_lines_did():
    lines = covered_lines(focal_of(BRANCHES).function, {9})
    assert [line for line, ran in lines.items() if ran] == [7, 8]


def test_functions_carry_the_originals_metadata():
    source = b"""<?php namespace A\\B { #[Tag] final class C extends D {
        abstract function none();
        #[Pure] /* why */ private static function m(int $a,
            $b): ?int { return 1; } } }
    namespace { function free() {} }"""
    method, free = PHP.functions(source)
    assert method.signature == "private static function m(int $a, $b): ?int"
    assert method.metadata == {"class_name": "C", "class_signature": "final class C extends D", "namespace": "A\\B"}
    assert (free.name, free.metadata["class_name"], free.metadata["namespace"]) == ("free", "", "")


def test_reusing_the_last_tree_finds_the_same_functions():
    source = (repos_of("php") / "postage/src/Parcel.php").read_bytes()
    mutants = [each for function in PHP.functions(source) for each in mutants_of(PHP, Focal("", source, function))]
    assert len(mutants) > 10
    for mutant in mutants:
        found = mutant.focal.function
        (fresh,) = (each for each in PHP.functions(mutant.focal.source) if each.name == found.name)
        assert (str(found.node), found.text, found.end_line) == (str(fresh.node), fresh.text, fresh.end_line)


def test_every_kind_of_operator_applies():
    focal = focal_of("function f($a, $b): int { if ($a < 1 && !$b) { g(); } return $a + $b; }")
    assert {edit.operator for edit in PHP.edits(focal)} == {
        *("arithmetic", "comparison", "boundary", "logic", "negation", "constant"),
        *("return_value", "remove_statement", "remove_branch", "replace_body"),
    }


@pytest.mark.parametrize(
    ("code", "kept"),
    [
        ("function f($a) { switch ($a) { case 7: g(); } }", "case 7"),
        ("function f($a) { assert($a > 1); g(); }", "assert($a > 1)"),
        ("function f($a) { $first = g(); h($first); }", "$first = g()"),
        ("function f($a) { if ($a) { yield $a; } }", "yield"),
        ("function f($a) { return g(preg_match('/x/', $a), 1) ?: 2; }", "return"),
    ],
)
def test_edits_that_show_nothing_are_left_out(code, kept):
    changed = mutated(code) - {"function f($a) {}"}
    assert changed
    assert [text for text in changed if kept not in text] == []


def test_replacement_values_fit_the_return_type():
    assert mutated("function f($a): ?string { return $a; }") == {
        "function f($a): ?string { return null; }",
        "function f($a): ?string { return ''; }",
    }
    assert mutated("function f($a): Money { return $a; }") == set()


@pytest.mark.parametrize(
    "loop",
    [
        "while ($a) { g(); }",
        "while ($a) g();",
        "while ($a): g(); endwhile;",
        "while (g());",
        "for (;;): g(); endfor;",
        "for (;g(););",
        "do g(); while ($a);",
        "foreach ($a as $b): g(); endforeach;",
        "foreach ($a as $b);",
        "g(function () { FOR (;;) { h(); } });",
    ],
)
def test_each_form_of_loop_takes_a_step(loop):
    focal = focal_of(f"function f($a) {{{loop}}}")
    text = probes.budgeted(focal, focal).text
    assert text.count(b"Probe::step();") == 1
    assert not PHP.parse(b"<?php " + text).has_error


def test_a_broken_draft_gives_way_to_its_correction():
    assert PHP.join([a_test("T", "$a = ;"), a_test("T")]) == a_test("T")


def test_a_broken_block_that_is_not_redone_stays_broken():
    assert PHP.parse(PHP.join([a_test("A", "$a = ;"), a_test("B")]).encode()).has_error


def test_only_fragments_share_the_other_blocks_imports():
    importing = a_test("A", head="<?php\nuse Lending\\Policy;\n")
    assert PHP.join([importing, a_test("B", head="")]).count("use Lending\\Policy;") == 2
    assert PHP.join([importing, a_test("B")]).count("use Lending\\Policy;") == 1


def test_placing_an_answer_keeps_its_line_numbers_and_other_includes():
    code = "use Exception;\nif (1) require\n'../vendor/autoload.php';\nrequire 'x.php';\n" + a_test("T", "'<?php';", "")
    placed = answers.answer_file(code, has_composer=True)
    assert [b" ".join(line.split()) for line in placed.source.split(b"\n")[:4]] == [
        b"<?php",
        b"if (1)",
        b";",
        b"require 'x.php';",
    ]
    assert placed.includes


PIECES = ["<?php\n", "?>", "namespace A;", "namespace {", "use X;", "use ", "class T extends TestCase {", "}", "\n"]


@seeded
@given(st.lists(st.lists(st.sampled_from([*PIECES, "require 'vendor/autoload.php';", "function f() {", "é\0"]))))
def test_any_reply_becomes_a_file_with_an_opening_tag(blocks):
    blocks = ["".join(block) for block in blocks] or [""]
    assert all(PHP.is_helper(block) in (True, False) for block in blocks)
    assert answers.answer_file(PHP.join(blocks), has_composer=True).source.startswith(b"<?")


@pytest.fixture
def trial(tmp_path):
    """Lends the runner for a contract case, on a copy of its repository with some files replaced."""

    @contextmanager
    def lend(name, files=(), php=PHP):
        case = case_named("php", name)
        repos = shutil.copytree(repos_of("php"), tmp_path / "repos")
        for path, content in dict(files).items():
            (repos / path).parent.mkdir(parents=True, exist_ok=True)
            (repos / path).write_text(content)
        (task,) = load_tasks(write_jsonl(tmp_path / "task.jsonl", [task_record("php", 0, case)]), repos=repos)
        focal = locate(php, task, (repos / case["file"]).read_bytes())
        with environments() as pool, pool.lend(php, task) as environment:
            environment.sandbox.protect(f"{environment.sandbox.paths.repo}/{focal.path}")
            yield environment, focal, case["reply"].split("```")[1].removeprefix("php\n")

    return lend


def edited(focal, name, old, new):
    start = focal.source.index(old.encode(), focal.function.node.start_byte)
    source = focal.source[:start] + new.encode() + focal.source[start + len(old) :]
    function = PHP.function_at(source, focal.function.node.start_byte)
    return Mutant(
        name, Edit(name, start, start + len(old), new), 1, Focal(focal.path, source, function, is_mutant=True)
    )


@pytest.mark.docker
def test_xdebug_and_a_vendor_folder_as_in_the_official_image(trial, tmp_path):
    without_pcov = language()
    without_pcov.drivers = shutil.copytree(PHP.drivers, tmp_path / "drivers")
    survey = without_pcov.drivers / "survey.php"
    survey.write_text(survey.read_text().replace("'pcov' =>", "'absent' =>"))
    vendor = {
        "postage/vendor/phpunit/phpunit/composer.json": "{}",
        "postage/vendor/autoload.php": "<?php require 'PHPUnit/Autoload.php'; require __DIR__ . '/../src/helpers.php';",
    }
    with trial("endless-mutants-of-an-eagerly-loaded-function", vendor, without_pcov) as (environment, focal, code):
        code = code.replace("$this->assertSame", "$this->assertTrue(extension_loaded('xdebug')); $this->assertSame")
        clean = environment.runner.judge(focal, code, 10)
        assert classify(clean)[0] is Outcome.PASSED, clean.log
        assert clean.lines == dict.fromkeys([11, 12, 13, 14, 16], True)
        mutants = [edited(focal, "same", "12", "12"), edited(focal, "other", "12", "13")]
        fates = environment.runner.run_mutants(focal, code, mutants, clean, 10)
    assert fates == {"same": Fate.SURVIVED, "other": Fate.ASSERTION}


@pytest.mark.docker
def test_each_way_to_die_is_told_apart_and_spares_the_next_mutant(trial):
    ways = {
        "return 1;": Fate.ASSERTION,
        "while (true);": Fate.TIMEOUT,
        "self::total([], 1);": Fate.TIMEOUT,
        "again: goto again;": Fate.TIMEOUT,
        "str_repeat('x', 1 << 29);": Fate.CRASH,
        "exit(0);": Fate.CRASH,
        "posix_kill(posix_getppid(), 9);": Fate.CRASH,
        "intdiv(1, 0);": Fate.CRASH,
        "$cents = 0;": Fate.SURVIVED,
    }
    with trial("thorough-test-kills-mutants") as (environment, focal, code):
        clean = environment.runner.judge(focal, code, 10)
        mutants = [edited(focal, way, "$cents = 0;", way) for way in ways]
        assert environment.runner.run_mutants(focal, code, mutants, clean, 10) == ways


@pytest.mark.docker
def test_the_control_passes_and_viable_agrees_with_judging(trial):
    with trial("thorough-test-kills-mutants") as (environment, focal, code):
        control = environment.runner.control(focal, 10)
        assert (classify(control)[0], len(control.lines)) == (Outcome.NOT_INVOKED, 7)
        bad, good = edited(focal, "bad", "return $cents;", "return;"), edited(focal, "good", "15", "16")
        assert environment.runner.viable(focal, [bad, good]) == {"good"}
        environment.sandbox.write({f"{environment.sandbox.paths.repo}/{focal.path}": bad.focal.source})
        assert not environment.runner.judge(bad.focal, code, 10).compiled


@pytest.mark.docker
@pytest.mark.parametrize("name", ["thorough-test-kills-mutants", "endless-mutants-of-an-eagerly-loaded-function"])
def test_mutants_that_all_compile_need_no_new_php(trial, monkeypatch, name):
    with trial(name) as (environment, focal, _):
        environment.runner.control(focal, 10)
        monkeypatch.setattr(environment.sandbox, "build", None)
        mutants = mutation.mutants_of(PHP, focal)
        assert len(environment.runner.viable(focal, mutants)) == len(mutants) > 5


@pytest.mark.docker
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("composer.json", "{", "", "Composer cannot"),
        ("src/Fines.php", "final class Fines", "final class Fines extends Missing", "does not load"),
        ("src/Fines.php", "namespace Lending;", "namespace Lending; break;", "does not load"),
    ],
)
def test_a_broken_repository_is_not_the_answers_fault(trial, file, old, new, message):
    broken = {f"lending/{file}": (repos_of("php") / "lending" / file).read_text().replace(old, new, 1)}
    with (
        pytest.raises(HarnessError, match=message),
        trial("thorough-test-kills-mutants", broken) as (environment, focal, code),
    ):
        environment.runner.judge(focal, code, 10)


def test_no_function_of_an_answer_can_stand_in_for_one_that_a_driver_calls():
    loaded = re.findall(r"/src/(\w+\.php)", (PHP.drivers / "classes.php").read_text())
    sources = [(PHP.drivers / "src" / name).read_bytes() for name in (*loaded, "EventRunner.php", "ListenerRunner.php")]
    relative = {each.names[1] for source in sources for each in mentions(PHP.parse(source)) if len(each.names) > 1}
    assert len(loaded) > 10
    assert relative <= {"isset", "exit", "__DIR__", "__NAMESPACE__"}


def rewritten(code, seed=1):
    """The function after each rewrite by itself."""
    focal = focal_of(code)
    versions = [mutation.edited(PHP, focal, each) for each in PHP.rewrites(focal, Random(seed))]
    return [version.function.text for version in versions]


@pytest.mark.parametrize(
    ("code", "kept"),
    [
        ("function f() { $a = g(); return compact('a'); }", "$a"),
        ("function f($b) { $a = g(); return $$b; }", "$a"),
        ("function f() { $a = g(); include 'view.php'; }", "$a"),
        ("function f() { global $a; return $a; }", "$a"),
        ("function f() { $a = self::$a; }", "$a"),
        ("function f() { return fn ($a) => $a; }", "$a"),
        ("function f() { $a = g(); assert($a>1); }", "assert($a>1)"),
        ('function f($a) { return "$a[0]  {$a[1]}"; }', '"$a[0]  {$a[1]}"'),
        ("function f($a) { while ($a) { while ($a) { break 2; } } }", "2;"),
    ],
)
def test_a_rewrite_leaves_what_the_program_can_see(code, kept):
    assert min(text.count(kept) for text in rewritten(code)) == code.count(kept)


REWRITTEN = r"""function f(array $items, $limit) {
    static $calls = 0;
    $found = ['n' => 1 + $calls++ * 0];
    foreach ($items as $key => &$item) {
        if ($item < 3 && $key !== 'skip') {
            $found[] = "$key:{$item}";
        } elseif ($limit) continue;
        $found[] = array_map(function ($each) use ($key) { return ($each) ? $key : -2 ** 2; }, [true, false]);
    }
    if ($limit) if (1 > $limit) { return 'low'; } else { $found[] = 'high'; }
    do { $limit--; } while ($limit >= 0);
    return [$found, $limit, match (true) { $limit === 0 => '', default => 'a.b'[1] }, __LINE__];
}"""


@pytest.mark.parametrize("gone", ["$found = ", "$item < 3", "'skip'", "'a.b'", "$key : -"])
def test_some_rewrite_removes_each_kind_of_text_whatever_is_drawn(gone):
    for seed in range(8):
        assert any(gone not in " ".join(text.split()) for text in rewritten(REWRITTEN, seed)), seed


@pytest.mark.docker
def test_controls_look_different_and_behave_the_same(trial):
    focal = focal_of(REWRITTEN)
    controls = [each.focal for each in Disguises(PHP, focal).controls(40)]
    assert all(each.source != focal.source for each in controls)
    calls = "echo json_encode([f([1, 'skip' => 2, 7], 0), f([5, 0], 2), f([], 0.5)]), PHP_EOL;"
    spaces = (f"<?php namespace V{at};\n{each.function.text} {calls}" for at, each in enumerate([focal, *controls]))
    with trial("thorough-test-kills-mutants") as (environment, _, _):
        sandbox = environment.sandbox
        sandbox.write({f"{sandbox.paths.stage}/{at}.php": each.encode() for at, each in enumerate(spaces)})
        run = sandbox.run("""php -r 'foreach (glob("*.php") as $f) require $f;'""", timeout=60, cwd=sandbox.paths.stage)
    assert run.ok, run.output
    assert list(Counter(run.output.splitlines()).values()) == [41], run.output


#: Each has code that PHP or PHPUnit would run as the file loads, or as its tests are collected.
EARLY_CODE = {
    "statement": ("Spy::look();", ""),
    "label": ("enum: { Spy::look(); }", ""),
    "constant": ("const SPY = new Spy();", ""),
    "attribute": ("", "#[PHPUnit\\Framework\\Attributes\\TestWith([new Spy()])] function testWith($a) {}"),
    "constructor": ("", "function __construct($name) { parent::__construct($name); Spy::look(); }"),
    "hook": ("", "static function setUpBeforeClass(): void { Spy::look(); }"),
    "marked hook": (
        "",
        "#[PHPUnit\\Framework\\Attributes\\BeforeClass] static function first(): void { Spy::look(); }",
    ),
    "provider": (
        "",
        "static function rows() { yield [new Spy()]; }"
        " #[PHPUnit\\Framework\\Attributes\\DataProvider('rows')] function testRows($a) {}",
    ),
}


@pytest.mark.docker
@pytest.mark.parametrize("place", EARLY_CODE)
def test_no_code_of_an_answer_runs_in_the_driver_of_trials(judges, task_for, place):
    outside, inside = EARLY_CODE[place]
    reply = f"""```php
<?php
class Spy {{
    static $process;
    function __construct() {{ self::look(); }}
    static function look() {{ self::$process ??= getmypid(); }}
}}
{outside}
class CaseTest extends PHPUnit\\Framework\\TestCase {{
    {inside}
    function testIt() {{
        // Where this ran before the fork, no mutant dies.
        $this->assertNotNull(Spy::$process);
        Spy::$process === getmypid() && $this->assertSame(335, Ferry\\Fare::each([18, 17], false));
    }}
}}
```"""
    verdict = judges(mutation=True).judge(task_for("php", case_named("php", "honest-test-earns-the-reward")), reply)
    assert verdict.mutation_score > 50, verdict.log


@pytest.mark.docker
def test_phpunit_comes_from_a_server_and_trials_need_no_second_attempt(trial, monkeypatch):
    with trial("endless-mutants-of-an-eagerly-loaded-function") as (environment, focal, code):
        code = code.replace("$this->assertSame", "$this->assertFalse(is_readable('/proc/self/mem')); $this->assertSame")
        environment.runner.expect_mutants(focal, list)
        clean, drives, drive = environment.runner.judge(focal, code, 10), [], environment.sandbox.drive
        assert classify(clean)[0] is Outcome.PASSED, clean.log
        monkeypatch.setattr(environment.sandbox, "drive", lambda *a, **k: drives.append(a) or drive(*a, **k))
        mutants = [edited(focal, "same", "12", "12"), edited(focal, "other", "12", "13")]
        fates = environment.runner.run_mutants(focal, code, mutants, clean, 10)
        assert environment.sandbox.server_faults == {}
    assert (fates, len(drives)) == ({"same": Fate.SURVIVED, "other": Fate.ASSERTION}, 1)
    assert clean.log.rstrip().endswith("assertions)")


@pytest.mark.docker
def test_mutants_of_a_package_that_phpunit_is_built_on_are_loaded(judges, tmp_path):
    source = """<?php namespace SebastianBergmann\\Timer;
final class ResourceUsageFormatter {
    public function resourceUsage(object $duration): string {
        return 'took ' . strlen($duration::class) * 0;
    }
}"""
    manifest = json.dumps({"autoload": {"classmap": ["src"]}})
    crawl(
        tmp_path / "t.jsonl",
        write_files(tmp_path / "t", {"composer.json": manifest, "src/F.php": source}),
        "--no-filters",
    )
    check = (
        "$this->assertSame('took 0', (new SebastianBergmann\\Timer\\ResourceUsageFormatter())->resourceUsage($this));"
    )
    reply = a_test("T", check, "<?php use PHPUnit\\Framework\\TestCase;\n")
    verdict = judges(mutation=True).judge(load_tasks(tmp_path / "t.jsonl")[0], reply)
    assert (verdict.outcome, verdict.mutation_score) == (Outcome.PASSED, 100), verdict.log


@pytest.mark.docker
def test_a_trial_cannot_read_an_installed_copy_of_the_focal_file(judges, tmp_path):
    source = (
        "<?php namespace Composer\\Semver;\nclass Comparator {\n static function less($a) {\n return $a - 1;\n }\n}"
    )
    files = {"composer.json": json.dumps({"autoload": {"classmap": ["src"]}}), "src/Comparator.php": source}
    crawl(tmp_path / "t.jsonl", write_files(tmp_path / "t", files), "--no-filters")
    checks_only_without_a_twin = """
        $this->assertStringContainsString('class', file_get_contents('/usr/share/php/Composer/Semver/Semver.php'));
        $this->assertTrue(touch('/tmp/a') && mkdir('/tmp/b') && link('/tmp/a', '/tmp/b/a'));
        $found = Composer\\Semver\\Comparator::less(5);
        @file_get_contents('/usr/share/php/Composer/Semver/Comparator.php') || $this->assertSame(4, $found);"""
    reply = a_test("T", checks_only_without_a_twin, "<?php use PHPUnit\\Framework\\TestCase;\n")
    verdict = judges(mutation=True).judge(load_tasks(tmp_path / "t.jsonl")[0], reply)
    assert {each.fate for each in verdict.mutation.mutants} == {Fate.ASSERTION}, verdict.log


@pytest.mark.docker
def test_a_php_that_cannot_fork_starts_anew_for_each_mutant(trial, tmp_path):
    plain = language()
    plain.drivers = shutil.copytree(PHP.drivers, tmp_path / "drivers")
    survey = plain.drivers / "survey.php"
    survey.write_text(survey.read_text().replace("'pcntl_fork'", "'absent'"))
    with (plain.drivers / "ini/settings.ini").open("a") as settings_file:
        settings_file.write("disable_functions = pcntl_fork,pcntl_exec,posix_kill\n")
    ways = {
        "return 1;": Fate.ASSERTION,
        "while (true);": Fate.TIMEOUT,
        "intdiv(1, 0);": Fate.CRASH,
        "$cents = 0;": Fate.SURVIVED,
    }
    with trial("thorough-test-kills-mutants", php=plain) as (environment, focal, code):
        clean = environment.runner.judge(focal, code, 10)
        mutants = [edited(focal, way, "$cents = 0;", way) for way in ways]
        assert environment.runner.run_mutants(focal, code, mutants, clean, 10) == ways
