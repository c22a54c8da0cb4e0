"""PHP projects with a test set-up of their own: what is installed, kept, renamed, offered and traced."""

import json

import pytest

from pytest_xrepotest import load_tasks
from pytest_xrepotest.benchmarks.unit.evaluation import classify
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.errors import HarnessError, InstallFailed
from pytest_xrepotest.languages.php import language
from pytest_xrepotest.languages.php.clashes import LoadedHelpers
from pytest_xrepotest.languages.php.extensions import needs
from pytest_xrepotest.languages.php.installing import LOADED
from pytest_xrepotest.languages.php.names import mentions
from pytest_xrepotest.languages.php.packages import Packages
from pytest_xrepotest.languages.php.settings import settings_in
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.records import Outcome
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.settings import Judging
from tests.support.cases import case_named, repos_of
from tests.support.rebuilding import environments
from tests.support.shops import crawl, write_files

PHP = language()
HARBOUR_FOLDER = repos_of("php") / "harbour"
HARBOUR = {
    path.relative_to(HARBOUR_FOLDER).as_posix(): path.read_bytes()
    for path in HARBOUR_FOLDER.rglob("*")
    if path.is_file()
}
TILL = "<?php\nclass Till {\n static function price($euros) {\n  return 100 * $euros;\n }\n}\n"


def php_files(**sources):
    return {f"tests/{name}.php": f"<?php {source}".encode() for name, source in sources.items()}


def test_names_resolve_by_namespace_and_imports():
    code = rb"""<?php namespace A; use B\{C, D as E}; use function F\g; use H\I;
    class J extends E { const K = L; function m(C $c) { $c->n(o: g(), p: q()); return $c instanceof I\R ?: \S::T; } }"""
    assert [(each.kind, *each.names) for each in mentions(PHP.parse(code))] == [
        *(("class", "A\\J"), ("class", "B\\D"), ("const", "A\\L", "L"), ("class", "B\\C"), ("function", "F\\g")),
        *(("function", "A\\q", "q"), ("class", "H\\I\\R"), ("class", "S")),
    ]


def test_cases_go_and_their_support_stays():
    left = PHP.support.without_cases(HARBOUR)
    base = "test/Support/DuesTestCase.php"
    assert (left.keys(), left["src/DuesTest.php"]) == ({"src/DuesTest.php", base}, None)
    assert (b"function dues" in left[base], b"testCargo" in left[base], b"1554" in left[base]) == (True, False, False)
    assert not PHP.parse(left[base]).has_error


def test_a_test_class_that_another_file_builds_on_keeps_its_helpers():
    files = php_files(
        OneTest="class OneTest extends TestCase { /** @test */ function adds() { 71; } static function make() {} }",
        TwoTest="class TwoTest extends OneTest {}",
        Checks="trait Checks { #[Test] function checks() { 72; } function assertSound() {} }",
        PestTest="\nit('adds', fn () => 73);",
    )
    left = PHP.support.without_cases(
        {**files, "tests/old.phpt": b"", "vendor/a/tests/ATest.php": files["tests/TwoTest.php"]}
    )
    kept = b"".join(filter(None, left.values()))
    assert {path for path in left if left[path] is None} == {
        "tests/TwoTest.php",
        "tests/PestTest.php",
        "tests/old.phpt",
    }
    assert [word in kept for word in (b"make", b"assertSound", b"71", b"72")] == [True, True, False, False]


def test_a_test_file_that_is_loaded_by_its_path_stays_without_its_cases():
    files = php_files(
        OneTest="class OneTest extends TestCase { function testIt() { 71; } }",
        TwoTest="class TwoTest extends TestCase { function testIt() { 72; } }",
        bootstrap="require_once __DIR__ . '/OneTest.php';",
    )
    left = PHP.support.without_cases({**files, "composer.json": b'{"autoload-dev": {"files": ["tests/TwoTest.php"]}}'})
    assert [source.split()[2:] for source in left.values()] == [
        [name, b"extends", b"TestCase", b"{", b"}"] for name in (b"OneTest", b"TwoTest")
    ]


def test_library_code_that_is_named_like_a_test_stays():
    assert not PHP.support.without_cases(
        {"src/NullTest.php": b"<?php class NullTest extends Node { function compile() {} }"}
    )


def test_the_prompt_offers_helpers_and_no_case():
    assert PHP.support.helpers(HARBOUR, "src/Dues.php") == [
        "abstract class `Harbour\\Test\\Support\\DuesTestCase`, in `test/Support/DuesTestCase.php`, "
        "built on TestCase: dues()",
        "function `rate()`, already loaded",
        "class `Harbour\\Test\\Support\\Ship`, in `test/Support/Ship.php`: testEngine()",
    ]


def test_suites_choose_files_by_folder_suffix_and_exclusion():
    xml = b"""<phpunit><testsuite><directory suffix="Check.php">./lib/*/checks/</directory><file>one.php</file>
    <exclude>lib/b</exclude></testsuite></phpunit>"""
    paths = ["lib/a/checks/x/ACheck.php", "one.php", "lib/a/checks/ATest.php", "lib/b/checks/BCheck.php"]
    assert settings_in({"phpunit.xml": xml}.get, ".").in_suites(paths) == paths[:2]


def test_only_the_helper_whose_name_is_taken_is_renamed():
    helper = b"<?php namespace T; use V\\Fake as Base; class Fake extends Base {} function f() {} new Fake(f());"
    renaming = LoadedHelpers({"h.php": helper}).giving_way_to(b"<?php namespace T; class FAKE {} f();")
    assert renaming.files["h.php"] == (
        b"<?php namespace T; use V\\Fake as Base; class Fake_OfTheProject extends Base {} function f() {}"
        b" new \\T\\Fake_OfTheProject(f());"
    )
    for answer in (b"<?php class Fake {}", b"<?php namespace T; if (!class_exists(Fake::class)) { class Fake {} }"):
        assert not LoadedHelpers({"h.php": helper}).giving_way_to(answer).files


@pytest.mark.parametrize(
    ("code", "missing"),
    [
        ("function f() { return curl_init(); }", ["curl"]),
        ("namespace A; use Redis; function f() { return new Redis(); }", ["redis"]),
        ("function f() { return new PDO('pgsql:host=x'); }", ["pdo_pgsql"]),
        ("function f() { return sonar_ping(); }", ["sonar"]),
        ("class A { function __construct() { if (!extension_loaded('zend')) { throw new E(); } } }", ["zend"]),
        ("class A { function __construct($a) { if ($a) { if (!extension_loaded('curl')) throw new E(); } } }", []),
        ("function f() { return function_exists('curl_init') ? curl_init() : null; }", []),
        ("function f() { return extension_loaded('gmp') ? gmp_add(1, 2) : 3; }", []),
        ("namespace A; function f(\\Redis $r) { return new Redis($r->curl_init()); }", []),
        ("function yaml_load() {} function f() { return yaml_load(mb_strlen('')); }", []),
    ],
)
def test_a_file_needs_the_extensions_that_it_uses_without_a_way_out(code, missing):
    assert [each.extension for each in needs(f"<?php {code}".encode(), LOADED, {"sonar"})] == missing


@pytest.mark.parametrize(
    ("manifests", "chosen"),
    [
        ({".": {"require": {"php": "*", "ext-mbstring": "*"}}}, []),
        ({".": {"require-dev": {"a/b": "*"}}}, ["."]),
        ({".": {"suggest": {"ext-curl": ""}}}, ["."]),
        ({".": {}, "tools": {"require": {"a/linter": "*"}}}, []),
        ({".": {"replace": {"a/lib": "*"}}, "lib": {"name": "a/lib", "require-dev": {"a/b": "*"}}}, []),
        ({".": {}, "lib": {"require-dev": {"a/b": "*"}}}, ["lib"]),
    ],
)
def test_only_what_the_image_lacks_gets_a_layer(manifests, chosen):
    files = {
        f"{folder}/composer.json".removeprefix("./"): json.dumps(each).encode() for folder, each in manifests.items()
    }
    assert PHP.installer.projects({**files, "lib/a.php": b""}, lambda folder: True) == chosen


@pytest.mark.docker
def test_own_tests_are_traced_natively_and_pass_as_excerpts(task_for):
    task = task_for("php", case_named("php", "test-cases-are-gone"))
    with environments() as pool:
        with pool.whole(PHP, task) as (sandbox, files):
            assert set(Packages(sandbox).toolchain.extensions) == {each.replace("-", " ") for each in LOADED}
            tests = {
                test.name.removeprefix("DuesTest::"): test for test in PHP.own_tests.tracer.trace(sandbox, files, 400)
            }
        assert {
            name: (test.status, sorted(test.lines.get("src/Dues.php", ()))[-1:]) for name, test in tests.items()
        } == {
            "testLength": ("passed", []),
            "testQuay": ("passed", [17]),
            "testPontoon": ("passed", [17]),
            "testWithoutAnAssertion": ("failed", [17]),
            "testWrongly": ("failed", [10]),
            "testCargo": ("passed", [12]),
        }
        source = HARBOUR["src/Dues.php"]
        for function, name, count in zip(PHP.functions(source), ("testCargo", "testQuay"), (2, 2), strict=True):
            code = PHP.own_tests.tracer.excerpt(HARBOUR, tests[name].file, [tests[name].name])
            with pool.lend(PHP, task) as environment:
                focal = Focal("src/Dues.php", source, function, test_file=tests[name].file)
                evidence = environment.runner.judge(focal, code, 60)
            assert (classify(evidence)[0], evidence.tally.passed) == (Outcome.PASSED, count), evidence.log


@pytest.fixture
def till(tmp_path):
    """Runs the control test of a small project, and returns its inventory and what the user was told."""
    said = []
    pool = Environments(providers.choose(Judging(sandbox="docker"), said.append), RepositoryFolders())

    def prepare(manifest, files=(), source="src/Till.php"):
        manifest = {"name": "demo/till", "autoload": {"classmap": ["."]}, **manifest}
        files = {"composer.json": json.dumps(manifest), source: TILL, **dict(files)}
        crawl(tmp_path / "till.jsonl", write_files(tmp_path / "till", files), "--no-filters")
        (task,) = load_tasks(tmp_path / "till.jsonl")
        with pool.lend(PHP, task) as environment:
            control = environment.runner.control(locate(PHP, task, TILL.encode()), 60)
            assert classify(control)[0] is Outcome.NOT_INVOKED, control.log
            return PHP.support.inventory(environment.sandbox, {"composer.json": json.dumps(manifest).encode()}), said

    yield prepare
    pool.close()


def package(name, version, folder="packages/any", **links):
    return {"name": f"demo/{name}", "version": version, "dist": {"type": "path", "url": folder}, **links}


def offering(*packages):
    return {"repositories": [{"type": "package", "package": list(packages)}, {"packagist.org": False}]}


PACKAGE_FILES = {"packages/any/README": ""}


@pytest.mark.docker
def test_locked_versions_are_installed_and_a_package_that_cannot_be_is_named(till):
    locked = [
        package("spy", "1.0.0", require={"demo/lens": "*", "demo/till": "^7", "php": "<8"}),
        package("lens", "1.0.0"),
        package("lost", "1.0.0", "packages/none"),
    ]
    manifest = {
        "require-dev": {"demo/lost": "*", "demo/spy": "*", "demo/unlocked": "*"},
        **offering(package("spy", "2.0.0")),
    }
    lock = json.dumps({"content-hash": "", "packages": [], "packages-dev": locked})
    inventory, said = till(manifest, {**PACKAGE_FILES, "composer.lock": lock})
    assert (inventory.version, inventory.libraries) == ("8.4", ("PHPUnit 11.5", "demo/spy 1.0"))
    assert any(line.endswith("cannot be installed or run: demo/lost, demo/unlocked") for line in said), said


@pytest.mark.docker
def test_a_project_that_was_made_for_an_old_php_runs_with_the_systems_phpunit(till):
    old = {**package("", "7.5.0"), "name": "phpunit/phpunit"}
    manifest = {
        "require": {"php": "^7.1", "demo/coins": "*"},
        "require-dev": {"phpunit/phpunit": "^7", "demo/none": "*"},
        **offering(old, package("coins", "1.0.0", require={"php": "^7.1"})),
    }
    inventory, said = till(manifest, PACKAGE_FILES)
    assert inventory.libraries == ("PHPUnit 11.5",)
    for notice in ("it asks for PHP ^7.1", "made for an older PHP", "run: phpunit/phpunit, demo/none"):
        assert any(notice in line for line in said), said


@pytest.mark.docker
def test_a_package_of_require_is_not_optional(till):
    with pytest.raises(InstallFailed, match="demo/none"):
        till({"require": {"demo/none": "*"}, **offering(package("spy", "1.0.0"))})


@pytest.mark.docker
def test_an_inner_package_that_cannot_be_installed_costs_only_its_own_tasks(till):
    offered = offering(package("spy", "1.0.0"))
    files = {**PACKAGE_FILES, "lib/composer.json": json.dumps({"require": {"demo/none": "*"}, **offered})}
    with pytest.raises(HarnessError, match=r"(?s)packages of /work/till/lib cannot be installed.*demo/none"):
        till({"require": {"demo/spy": "*"}, **offered}, files, "lib/Till.php")


@pytest.mark.docker
@pytest.mark.exhaustive
def test_an_extension_that_cannot_be_installed_is_named(till):
    _, said = till({"require": {"ext-sonar": "*", "ext-gmp": "*"}})
    assert any(line.endswith("extensions, which cannot be installed: sonar") for line in said), said


@pytest.mark.docker
def test_a_bootstrap_that_fails_is_the_repositorys_fault(till):
    files = {
        "phpunit.xml": '<phpunit bootstrap="start.php"/>',
        "start.php": "<?php throw new Exception('no database');",
    }
    with pytest.raises(HarnessError, match="no database"):
        till({}, files)


@pytest.mark.docker
def test_a_phpunit_extension_that_is_not_installed_is_left_out(till):
    xml = '<phpunit failOnWarning="true"><extensions><bootstrap class="Absent"/></extensions></phpunit>'
    assert till({}, {"phpunit.xml": xml})[0].libraries == ("PHPUnit 11.5",)


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_plain_php_has_the_settings_of_a_verdict(task_for):
    with (
        environments() as pool,
        pool.whole(PHP, task_for("php", case_named("php", "test-cases-are-gone"))) as (sandbox, _),
    ):
        dump = """php -r 'echo json_encode(ini_get_all(null, false));'"""
        plain, judged = (
            json.loads(sandbox.run(dump, timeout=60, env=env).output.splitlines()[-1])
            for env in ({}, {"PHP_INI_SCAN_DIR": f":{sandbox.paths.tools}/ini"})
        )
    assert (plain["error_reporting"], plain["zend.assertions"]) == ("-1", "1")
    assert {name: judged[name] for name in plain} == plain
