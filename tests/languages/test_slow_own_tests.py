"""Tests that hang or build other programs must not cost a repository the trace of its other tests."""

import pytest

from pytest_xrepotest import load_tasks
from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store.cache import cache_in
from tests.support.rebuilding import environments
from tests.support.shops import crawl, write_files

FILES = {
    "go": {
        "go.mod": "module example.org/till\ngo 1.22\n",
        "till.go": "package till\n\nfunc price(euros int) int { return 100 * euros }\n",
        "till_test.go": """package till
import ("testing"; "time")
func TestHangs(t *testing.T) { price(1); time.Sleep(time.Hour) }
func TestHangsToo(t *testing.T) { price(1); time.Sleep(time.Hour) }
func TestPrice(t *testing.T) { if price(2) != 200 { t.Fail() } }
""",
    },
    "rust": {
        "Cargo.toml": '[package]\nname = "till"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn price(euros: i64) -> i64 { 100 * euros }\n",
        "tests/till.rs": """use std::{env, process::Command, thread};
fn cargo(action: &str) {
    till::price(1);
    assert!(Command::new(env::var("CARGO").unwrap()).args(["--offline", action]).status().unwrap().success());
}
#[test] fn asks_cargo() { cargo("locate-project") }
#[test] fn builds() { cargo("check") }
#[test] fn hangs() { till::price(1); loop { thread::park() } }
#[test] fn prices() { assert_eq!(till::price(2), 200) }
""",
    },
}


@pytest.mark.docker
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "reaching"),
    [("go", {"TestPrice": "passed"}), ("rust", {"asks_cargo": "passed", "builds": "skipped", "prices": "passed"})],
)
def test_the_other_tests_are_traced(name, reaching, tmp_path):
    crawl(tmp_path / "tasks.jsonl", write_files(tmp_path / "till", FILES[name]), "--no-filters")
    (task,) = (each for each in load_tasks(tmp_path / "tasks.jsonl") if each.function_name == "price")
    with environments() as pool:
        traced = Traces(pool, cache_in(None), "", 40, print).reaching(Registry([]).language(name), task)
    assert {test.name: test.status for test in traced} == reaching
