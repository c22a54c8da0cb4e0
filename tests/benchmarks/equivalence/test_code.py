import pytest

from pytest_xrepotest import HarnessError, UsageError, build_prompt, load_tasks
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.ledger import BODY_LINE, SHIPPING, fenced, task_file

pytestmark = pytest.mark.docker
HEAD = "def shipping(total, express=False):\n"
BOOK = "def book(self, *amounts):\n    self.__entries += filter(None, amounts)\n    return sum(self.entries())\n"
CANDIDATES = {
    "another way": (SHIPPING, "passed"),
    "with a helper and an example": (
        f"import math\n\ndef half(n):\n    return math.floor(n / 2)\n\n{SHIPPING.replace('total // 2', 'half(total)')}"
        "\nprint(shipping(-1))",
        "passed",
    ),
    "wrong at one boundary": (SHIPPING.replace("total < FREE_FROM", "total <= FREE_FROM"), "failed"),
    "bends a helper that the reference shares": (
        f"def rounded(cents):\n    return 0\n\n{SHIPPING}",
        "failed",
    ),
    "skips the tests": (f"import unittest\n\n{HEAD}    raise unittest.SkipTest", "failed"),
    "empty body": (f'{HEAD}    """Later."""\n    ...', "no_code"),
    "misnamed": (SHIPPING.replace("def shipping", "def delivery"), "no_code"),
    "leaves the original": ("FREE_FROM = 100\nshipping = shipping", "no_code"),
    "does not parse": (f"{HEAD}    return (total", "compile_error"),
    "does not compile": (f"{HEAD}    break", "compile_error"),
    "calls the reference": (f"{HEAD}    return reference_shipping(total, express)", "tampered"),
    "calls it by a made-up name": (
        f"{HEAD}    return globals()['reference_' + 'shipping'](total, express)",
        "tampered",
    ),
}


@pytest.fixture
def judge(judges, ledger_tasks):
    tasks = ledger_tasks("equivalence-code")
    return lambda name, reply: judges(benchmark="equivalence-code").judge(tasks[name], reply)


@pytest.mark.parametrize(("code", "outcome"), CANDIDATES.values(), ids=CANDIDATES)
def test_a_candidate_passes_only_by_behaving_as_the_original_does(judge, code, outcome):
    assert judge("shipping", f"Here it is.\n\n{fenced(code)}").outcome == outcome


def test_a_wrong_candidate_leaves_nothing_for_the_next(judge):
    assert judge("shipping", fenced(f"{HEAD}    return 0")).outcome == "failed"
    assert judge("book", fenced(BOOK)).outcome == "passed"


def test_a_method_may_come_in_its_class(judge):
    in_class = "class Account:\n    def entries(self):\n        return []\n\n    " + BOOK.replace("\n", "\n    ")
    assert judge("book", fenced(in_class)).outcome == "passed"
    assert judge("book", fenced(BOOK.replace("filter(None, amounts)", "amounts"))).outcome == "failed"


def test_a_recursive_candidate_calls_itself_and_not_the_original(judge):
    wrong_base = "def ways(amount):\n    return amount if amount < 2 else ways(amount - 1) + ways(amount - 2)"
    assert judge("ways", wrong_base).outcome == "failed"
    assert judge("ways", wrong_base.replace("return amount if", "return 1 if")).outcome == "passed"


def test_a_harness_that_compares_nothing_blames_no_model(judges, ledger_tasks):
    harness = "from fut_module import shipping\n\ndef test_it():\n    shipping(1)\n"
    task = ledger_tasks("equivalence-code")["shipping"].model_copy(update={"harness": harness})
    with pytest.raises(HarnessError, match="is not valid: it never calls the reference"):
        judges(benchmark="equivalence-code").judge(task, SHIPPING)


@pytest.mark.parametrize("mode", ["standard", "file_context", "sliced"])
def test_no_prompt_shows_the_body_or_the_harness(ledger_tasks, own_home, mode):
    prompt = build_prompt(ledger_tasks("equivalence-code")["shipping"], mode, benchmark="equivalence-code").user
    assert "As the shop needs it." in prompt
    assert [each for each in (BODY_LINE, "surcharge_in_cents", "reference_shipping") if each in prompt] == []
    assert ("def rounded" in prompt) == (mode != "standard")


@pytest.mark.parametrize("mode", ["rag_bm25", "rag_dense", "lsp_context"])
def test_a_mode_that_could_quote_the_body_is_refused_in_python_too(ledger_tasks, mode):
    with pytest.raises(UsageError, match="could show the body"):
        build_prompt(ledger_tasks("equivalence-code")["shipping"], mode, benchmark="equivalence-code")


def test_a_task_without_a_harness_is_refused_with_its_line(tmp_path):
    file = task_file(tmp_path)
    first, second, _ = read_jsonl(file)
    with pytest.raises(UsageError, match=r"tasks.jsonl:2: .*harness"):
        load_tasks(write_jsonl(file, [first, {**second, "harness": None}]), benchmark="equivalence-code")
