"""Builds without the go command: what they leave out, and that a test cannot tell."""

from dataclasses import replace

import pytest

from pytest_xrepotest.environments.focal import focal_in
from pytest_xrepotest.languages.go import language
from pytest_xrepotest.languages.go.command import GoCommand
from pytest_xrepotest.languages.go.pruning import File, Pruning
from pytest_xrepotest.languages.go.sources import Source
from pytest_xrepotest.languages.go.testmain import main_package
from pytest_xrepotest.languages.kit.syntax import spliced
from pytest_xrepotest.mutation.scoring import versions_of
from pytest_xrepotest.protocols import Tally
from tests.support.cases import case_named
from tests.support.rebuilding import environments

GO = language()


def pruned(code, test, stubs=True):
    file, answer = File(f"package p\n{code}\n".encode()), File(f"package p\nfunc TestA() {{ {test} }}\n".encode())
    left = spliced(file.source.content, Pruning([file, answer], [answer], [], stubs=stubs).splices(file))
    assert not GO.parse(left).has_error
    return left.decode()


@pytest.mark.parametrize(
    ("code", "test", "names"),
    [
        ("func a() { b() }\nfunc b() {}\nfunc c() {}", "a()", {"a", "b"}),
        ('func a() { x.b("c") } // c\nfunc b() {}\nfunc c() {}', "a()", {"a"}),
        ("type T int\nfunc a(all ...T) {}", "a()", {"a", "T"}),
        ("var x = a()\nvar y = 1\nfunc init() { b() }\nfunc a() {}\nfunc b() {}", "", {"x", "a", "b"}),
        ("var _ = add[T](1)\ntype T int\nfunc add[E any](int) {}", "", {"add", "T"}),
        ("type T int\nfunc (T) m() {}\nfunc (T) n() {}\nfunc m() {}", "T(1).m()", {"T", "T.m"}),
        ("type T int\nfunc (T) m() {}\ntype I interface{ m() }", "var _ I = T(1)", {"T", "T.m", "I"}),
        ("type T int\ntype A = T\nfunc (A) String() {}", "T(1)", {"T", "A", "A.String"}),
        ("//go:linkname a b.c\nfunc a()\nfunc b() {}", "", {"a", "b"}),
    ],
)
def test_pruning_keeps_what_a_test_can_reach(code, test, names):
    assert Source(pruned(code, test).encode()).names == names


def test_pruning_keeps_lines_and_the_imports_that_act():
    code = 'import ("flag"; "image/png"; "os")\nfunc a() { flag.F()\npng.F() }\nfunc b(flag T) { os.F(flag.N) }'
    left = pruned(code, "b()")
    assert [(each.name, each.path) for each in Source(left.encode()).imports] == [("_", "image/png"), ("os", "os")]
    assert left.splitlines()[4].startswith("func b")


def test_exported_method_that_nothing_names_is_a_stub():
    code = "type T int\nfunc (T) Draw() { paint() }\nfunc paint() {}"
    assert "func (T) Draw() { for { xrepotestLeftOut_T_Draw() }}" in pruned(code, "T(1)")
    assert pruned(code, "T(1)", stubs=False) == f"package p\n{code}\n"


@pytest.mark.parametrize(
    ("code", "is_listed"),
    [
        ("func TestA(t *testing.T) {}", True),
        ("func Testament(t *testing.T) {}", False),
        ("func TestA(t *testing.B) {}", None),
        ("func TestA(t *testing.T) bool {}", None),
        ("func FuzzA(f *testing.F) {}", None),
        ("func ExampleA() {}", None),
    ],
)
def test_main_package_lists_tests_or_leaves_them_to_go(code, is_listed):
    source = Source(f"package p\nfunc TestMain(m *testing.M) {{}}\n{code}\n".encode())
    main = main_package({"p": {"a_test.go": source}}, "testdeps")
    assert (main and b'{"Test' in main) is is_listed


@pytest.fixture(scope="module")
def pool():
    with environments() as pool:
        yield pool


@pytest.mark.docker
@pytest.mark.xdist_group("go")
class TestInDocker:
    @pytest.fixture
    def judged(self, pool, task_for, monkeypatch):
        """Gives a test's evidence, and whether the go command built it."""
        task = task_for("go", {"file": "kennel/kennel.go", "function": "Ration", "lines": [31, 42]})
        commands, shell = [], GoCommand.shell
        monkeypatch.setattr(GoCommand, "shell", lambda *given: commands.append(given[1]) or shell(*given))

        def judge(body, imports="", rest="", package="kennel"):
            code = f'package {package}\nimport ("testing"; {imports})\nfunc TestA(t *testing.T) {{ {body} }}\n{rest}'
            with pool.lend(GO, task) as environment:
                commands.clear()
                evidence = environment.runner.judge(focal_in(environment.sandbox, GO, task), code, 30)
            return evidence, any("go test" in command for command in commands)

        assert judge("")[0].compiled
        return judge

    @pytest.mark.parametrize(
        ("body", "imports"),
        [
            ('reflect.ValueOf(Dog{}).MethodByName("Ba" + "rk").Call(nil)[0].String() == "woof"', '"reflect"'),
            ('func() bool { io.Copy(Dog{}, io.LimitReader(nil, 0)); return Log == "loaded fed" }()', '"io"'),
            ('func() bool { dir, _ := os.Getwd(); return where() == dir+"/kennel.go:46" }()', '"os"'),
        ],
        ids=["reflection", "interface-of-another-package", "place-in-a-stack"],
    )
    def test_what_is_left_out_is_not_missed(self, judged, body, imports):
        evidence, by_go = judged(f"if !({body}) {{ t.Fail() }}", imports)
        assert (evidence.tally, by_go) == (Tally(passed=1), False), evidence.log

    def test_external_package_needs_no_go_command(self, judged):
        evidence, by_go = judged("kennel.Ration(nil)", '"example.com/kennel"', package="kennel_test")
        assert (evidence.tally, evidence.invoked, by_go) == (Tally(passed=1), True, False), evidence.log

    @pytest.mark.parametrize(
        ("body", "rest", "complaint"),
        [
            ('t.Errorf("%s", Ration(nil))', "", "Errorf format %s has arg Ration(nil) of wrong type"),
            ("", "func where() {}", "./temp_test.go:4:6: where redeclared"),
            ("", "func runtime() {}", "runtime already declared through import"),
            ("", "func bodiless()", "missing function body"),
        ],
    )
    def test_errors_are_those_of_go(self, judged, body, rest, complaint):
        evidence, _ = judged(body, rest=rest)
        assert not evidence.compiled
        assert complaint in evidence.log

    @pytest.mark.parametrize(
        ("imports", "rest", "complaint"),
        [
            ("", "func (Dog) sit() {}", "Dog.sit already declared"),
            ('. "strings"', 'var _ = ToUpper("")', "Count already declared"),
        ],
    )
    def test_answer_clashes_with_what_it_does_not_reach(self, judged, imports, rest, complaint):
        evidence, _ = judged("", imports, rest)
        assert not evidence.compiled
        assert complaint in evidence.log

    def test_a_test_in_another_package_gets_each_build_of_the_focal_file(self, pool, task_for):
        program = task_for("go", {"file": "kennel/feed/main.go", "function": "main", "lines": [3, 5]})
        ration = task_for("go", {"file": "kennel/kennel.go", "function": "Ration", "lines": [31, 42]})
        code = 'package main\nimport ("testing"; "example.com/kennel")\nfunc TestA(*testing.T) { kennel.Ration(nil) }'
        with pool.lend(GO, program) as environment:
            assert environment.runner.judge(focal_in(environment.sandbox, GO, program), code, 30).compiled
        for _ in range(2):
            with pool.lend(GO, ration) as environment:
                focal = replace(focal_in(environment.sandbox, GO, ration), test_file="feed/a_test.go")
                assert environment.runner.judge(focal, code, 30).invoked

    def test_rewritten_versions_build(self, pool, task_for):
        task = task_for("go", case_named("go", "mutants-with-labels-and-named-results"))
        with pool.lend(GO, task) as environment:
            focal = focal_in(environment.sandbox, GO, task)
            controls = versions_of(GO, focal)[1].controls(6)
            assert all(each.focal.source != focal.source for each in controls)
            assert environment.runner.viable(focal, controls) == {"control"}
