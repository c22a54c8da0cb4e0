"""A Go repository's helpers, test cases, build tags and test-only modules."""

from dataclasses import replace

import pytest

from pytest_xrepotest import Judge, build_prompt, load_tasks
from pytest_xrepotest.benchmarks.unit.evaluation import verdict_of
from pytest_xrepotest.environments.focal import focal_in
from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.languages.go import cases, constraints, language
from pytest_xrepotest.languages.go.constraints import Build
from pytest_xrepotest.languages.go.helpers import Helpers
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.models.own_tests import passing_tests
from pytest_xrepotest.records import Outcome
from pytest_xrepotest.store.cache import cache_in
from tests.support.cases import case_named
from tests.support.rebuilding import environments
from tests.support.shops import crawl, write_files

GO = language()
TEST = "func TestA(t *testing.T) {}"


def left_of(source, **others):
    files = {"go.mod": "module example.org/m", "a_test.go": source, **others}
    left = cases.without_cases({path: content.encode() for path, content in files.items()})
    return left["a_test.go"] and " ".join(left["a_test.go"].decode().split())


@pytest.mark.parametrize(
    ("declaration", "is_case"),
    [
        ("func Test(t *testing.T) {}", True),
        ("func Test_x(t *testing.T) {}", True),
        ("func TestMain(t *testing.T) {}", True),
        ("func ExampleA_b() {}", True),
        ("func (s *Suite) TestA() {}", True),
        ("func (s *Suite) TestA(c *check.C) {}", True),
        ('var _ = ginkgo.Describe("a", func() {})', True),
        ("func TestMain(m *testing.M) {}", False),
        ("func Testify(t *testing.T) {}", False),
        ("func ExampleConfig() Config {}", False),
        ("func (s *Suite) SetupTest() {}", False),
        ("func (f fake) TestConnection() error {}", False),
        ("var _ = BeforeSuite(func() {})", False),
    ],
)
def test_what_is_a_test_case(declaration, is_case):
    assert bool(cases.cases_in(Source(f"package p\n{declaration}\n".encode()))) is is_case


@pytest.mark.parametrize(
    ("path", "helper", "stays"),
    [
        ("net/url", "func f() { url.Parse() }", True),
        ("net/url", "func f(u *url.URL) {}", True),
        ("net/url", "func f() { url, _ := url.Parse() }", True),
        ("net/url", "func f() { { url := g() }; url.Parse() }", True),
        ("net/url", "func f() { url := g(); url.Path }", False),
        ("net/url", "func f(url T) { url.Path }", False),
        ("net/url", "func f() { for _, url := range all { url.Path } }", False),
        ("net/url", "func f() { switch url := x.(type) { default: url.Path } }", False),
        ("net/url", "func f() { x.url.Path }", False),
        ("example.org/go-url.v2", "func f() { url.Parse() }", True),
    ],
)
def test_an_import_stays_if_a_helper_uses_it(path, helper, stays):
    left = left_of(f'package p\nimport "{path}"\n{helper}\nfunc TestA(t *T) {{ url.Parse() }}\n')
    assert left == (f'package p import "{path}" {helper}' if stays else f"package p {helper}")


def test_an_import_that_may_register_something_becomes_blank():
    names = {"fmt": "fmt", "png": "image/png", "pq": "example.org/pq", "assert": "github.com/stretchr/testify/assert"}
    names |= {"codecs": "example.org/m/codecs", "plain": "example.org/m/plain"}
    imports, uses = "; ".join(f'"{path}"' for path in names.values()), "; ".join(f"{name}.F()" for name in names)
    source = f"package p\nimport ({imports})\nfunc TestA(t *T) {{ {uses} }}\n"
    left = left_of(source, **{"codecs/c.go": "package codecs\nfunc init() {}", "plain/p.go": "package plain"})
    assert left == 'package p import ( _ "image/png"; _ "example.org/pq"; _ "example.org/m/codecs"; )'


def test_a_file_of_cases_goes_unless_it_is_a_fixture():
    source = f'package p\nimport (. "strings"; "testing")\n{TEST}\n'.encode()
    assert cases.without_cases({"a_test.go": source, "testdata/a_test.go": source}) == {"a_test.go": None}


def test_helpers_that_need_a_test_case_go_with_it():
    other = "package p\nvar all = []any{TestA}\nfunc first() any { return all[0] }\n"
    source = f"package p\n{TEST}\nfunc run() {{ first() }}\nfunc stay(all int) int {{ return all }}\n"
    assert left_of(source, **{"b_test.go": other}) == "package p func stay(all int) int { return all }"


def test_syntax_that_the_grammar_lacks_hides_no_test_case():
    source = f'package p\n\nfunc helper() {{\n\tx := a ?? b ?: ["\n\tuse(x)\n}}\n\n{TEST}\n'
    assert "TestA" not in left_of(source)


def test_a_package_of_helpers_is_offered_where_the_tests_import_it():
    files = {
        "go.mod": b"module example.org/m",
        "a_test.go": b'package m\nimport ("example.org/m/fakes"; "example.org/m/plain"; "net/http/httptest")\n',
        "b_test.go": b'package m_test\nimport ("example.org/m/fakes"; "example.org/m/mtest")\n',
        "c_windows_test.go": b"package m\nfunc elsewhere() {}\n",
    }
    assert GO.support.helpers(files, "m.go") == [
        "the package `example.org/m/fakes`",
        "the package `example.org/m/mtest` (only in `package m_test`)",
    ]


def test_an_excerpt_keeps_its_lines_and_the_tests_that_it_calls():
    lines = ["package p", 'import "os"', "func TestA(t *T) {", "os.Exit(1) }", "func TestB(t *T) {}"]
    lines += ["func TestC(t *T) { TestB(t) }"]
    code = cases.excerpt({"a_test.go": "\n".join(lines).encode()}, "a_test.go", ["TestC"])
    assert code.split("\n") == ["package p", 'import _ "os"', "", "", *lines[4:]]


def test_an_excerpt_with_a_dot_import_only_disables_the_other_tests():
    source = 'package p\nimport . "os"\nfunc TestA(t *T) { Exit(1) }\nfunc TestB(t *T) {}\n'
    assert cases.excerpt({"a_test.go": source.encode()}, "a_test.go", ["TestB"]) == source.replace("TestA", "_")


@pytest.mark.parametrize(
    "helper",
    [
        "var a = map[int]T{name@: {name: name@}}",
        "var a = []map[int]int{{name@: 1}}",
        "func f(x other.name) { x.name(name@); name := name@; use(name) }",
        "func f[name any](x name) {}",
        "type outer struct{ *name@ }\nvar a = outer{name@: nil}.name@",
    ],
)
def test_only_the_uses_of_a_taken_name_change(helper):
    source = f"package p\nconst name@ = 1\n{helper}\n"
    helpers = Helpers({"a_test.go": Source(source.replace("@", "").encode())}, "p", "m")
    (fitted,) = helpers.beside({"temp_test.go": Source(b"package p\nvar name int\n")}).files.values()
    assert fitted.content.decode() == source.replace("@", "_ofTheRepository")


@pytest.mark.parametrize(
    ("heading", "builds"),
    [
        ("", [Build()]),
        ("//go:build windows || ignore || go1.30", [Build()]),
        ("// +build b,!a", [Build(), Build(("a",)), Build(("b",)), Build(("a", "b"))]),
        ("//go:build !cgo", [Build(), Build(without_cgo=True)]),
    ],
)
def test_build_settings_to_try(heading, builds):
    assert list(constraints.choices(f"{heading}\n\npackage p\n//go:build late\n".encode())) == builds


@pytest.mark.docker
@pytest.mark.xdist_group("go")
class TestInDocker:
    def test_prompt_says_what_is_there(self, task_for):
        prompt = build_prompt(task_for("go", case_named("go", "repositorys-test-main-earns-nothing"))).user
        assert "import path is `example.com/bakery`" in prompt
        assert "runs on Go 1." in prompt
        assert "- `func rolls(dozens int) int`\n" in prompt
        assert "- `func bakersDozen() int` (only in `package bakery_test`)" in prompt
        assert ("TestPicture" in prompt, "everyCase" in prompt) == (False, False)
        tagged = build_prompt(task_for("go", case_named("go", "focal-file-needs-a-build-tag"))).user
        assert "`example.com/bakery/oven`" in tagged
        assert "from among: steam." in tagged

    @pytest.mark.exhaustive
    def test_own_tests_are_traced_and_judged_where_they_stood(self, task_for):
        expected = {
            "repositorys-test-main-earns-nothing": {
                "TestTrays": "passed",
                "FuzzTrays": "passed",
                "ExampleTrays": "passed",
            },
            "exports-and-helpers-of-the-external-package": {"TestProofed": "passed", "TestWrong": "failed"},
            "methods-of-a-suite-are-test-cases": {"TestOrders": "passed"},
            "focal-file-needs-a-build-tag": {"TestSteam": "passed"},
        }
        with environments() as pool:
            traces = Traces(pool, cache_in(None), "", 600, print)
            for name, reaching in expected.items():
                task = task_for("go", case_named("go", name))
                assert {test.name: test.status for test in traces.reaching(GO, task)} == reaching
                ((file, code),) = passing_tests(traces, GO, task).items()
                with pool.lend(GO, task) as environment:
                    focal = replace(focal_in(environment.sandbox, GO, task), test_file=file)
                    verdict = verdict_of(environment.runner.judge(focal, code, 60), code)
                assert verdict.outcome is Outcome.PASSED, verdict.log

    @pytest.mark.exhaustive
    def test_helpers_that_do_not_build_are_named_in_the_log(self, tmp_path):
        files = {
            "go.mod": "module example.org/till\ngo 1.22\n",
            "till.go": "package till\n\nfunc price(euros int) int { return 100 * euros }\n",
            "a_test.go": "package till\n\nfunc sound() int { return 200 }\n\nfunc lost() int { return missing }\n",
            "b_test.go": "packag till\n",
        }
        crawl(tmp_path / "tasks.jsonl", write_files(tmp_path / "till", files), "--no-filters")
        (task,) = load_tasks(tmp_path / "tasks.jsonl")
        answer = 'package till\nimport "testing"\nfunc TestPrice(t *testing.T) { if price(2) != %s() { t.Fail() } }'
        with Judge(sandbox="docker") as judge:
            for helper, outcome in (("sound", Outcome.PASSED), ("lost", Outcome.COMPILE_ERROR)):
                verdict = judge.judge(task, answer % helper)
                assert verdict.outcome is outcome, verdict.log
                assert verdict.log.endswith("do not build here: b_test.go, lost in a_test.go")
