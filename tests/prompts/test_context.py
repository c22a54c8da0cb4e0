"""Each mode's context, as it is found in a repository."""

import json
import random
import re

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from pytest_xrepotest import build_prompt, load_tasks
from pytest_xrepotest.cli import main
from pytest_xrepotest.prompts.budget import tokens_in
from pytest_xrepotest.prompts.context import bm25
from pytest_xrepotest.prompts.context.retrieval import Retriever
from tests.support.cases import LANGUAGES, read_jsonl
from tests.support.embeddings import serve_embeddings
from tests.support.endpoint import failure
from tests.support.shops import copy_shop, crawl, total_task, write_files

pytestmark = pytest.mark.usefixtures("own_home")
each_language = pytest.mark.parametrize("language", LANGUAGES)
CART = re.compile(r"(struct|class|type) Cart")
TAXED = re.compile(r"price \+ .*price ?\* ?(rate|RATE|Tax::RATE|Cart::RATE)")


def context(task, mode, **options):
    whole, standard = build_prompt(task, mode, **options).user, build_prompt(task).user
    assert whole.endswith(standard)
    return whole.removesuffix(standard)


def shop_with_vendored_code(language, folder):
    shop = copy_shop(language, folder)
    task = total_task(folder, shop)
    suffix = task.file_path.rpartition(".")[2]
    write_files(shop, {f"third_party/copy.{suffix}": task.file_content.replace("7001", "'VENDORED'")})
    return task


def enriched(folder, *options):
    assert main(["enrich", str(folder / "tasks.jsonl"), "-o", str(folder / "rich.jsonl"), *options]) == 0
    return read_jsonl(folder / "rich.jsonl")[0]


@each_language
def test_a_slice_has_the_transitive_dependencies_in_their_order_and_no_more(tmp_path, language):
    shown = context(shop_with_vendored_code(language, tmp_path), "sliced")
    assert CART.search(shown)
    assert shown.index("= 19") < TAXED.search(shown).start()
    assert not re.search("7001|OWN_TEST|VENDORED|(?i:total)", shown)


def test_a_budget_drops_the_farthest_dependencies_first(tmp_path):
    chain = "".join(f"def step_{at}():\n    return step_{at + 1}() + step_0()\n" for at in range(9))
    crawl(tmp_path / "tasks.jsonl", write_files(tmp_path / "app", {"a.py": chain}), "--min-lines=1")
    task = load_tasks(tmp_path / "tasks.jsonl")[0]
    assert re.findall(r"def step_(\d)", context(task, "sliced")) == list("87654321")
    budget = tokens_in(build_prompt(task, "sliced")) - 50
    assert re.findall(r"def step_(\d)", context(task, "sliced", prompt_budget=budget)) == list("54321")


def test_a_local_name_hides_its_namesake_and_an_import_chooses_among_them(tmp_path):
    files = {
        "app/main.py": 'from lib.right import helper\n\ndef run(limit):\n    "Runs."\n' + "    helper(limit)\n" * 4,
        "lib/right.py": "def helper(value):\n    return 'RIGHT'\n\ndef limit():\n    return 'HIDDEN'\n",
        "other/wrong.py": "def helper(value):\n    return 'WRONG'\n",
    }
    shown = context(total_task(tmp_path, write_files(tmp_path / "repo", files)), "sliced")
    assert re.findall("RIGHT|WRONG|HIDDEN", shown) == ["RIGHT"]


def check_lsp_record(folder, task, resolver, *options):
    record = enriched(folder, "--mode=lsp_context", *options)
    assert resolver in record["lsp_extraction"]["resolver"]
    shown = context(load_tasks(folder / "rich.jsonl")[0], "lsp_context")
    definitions, _, references = shown.partition("How the repository uses")
    assert CART.search(definitions) and TAXED.search(definitions)
    assert "7001" in references
    assert not re.search("OWN_TEST|VENDORED|empty_total", shown)
    if task.language != "ruby":
        (argument,) = (
            each for each in record["function_component"]["argument_definitions_lsp"] if "cart" in each["name"]
        )
        assert CART.search(argument["definitions"][0]["definition"])


@each_language
def test_without_a_server_an_index_finds_types_definitions_and_references(tmp_path, language):
    task = shop_with_vendored_code(language, tmp_path)
    check_lsp_record(tmp_path, task, "tree-sitter", f"--language-server={language}=none")


@pytest.mark.docker
@pytest.mark.parametrize(("language", "server"), [("go", "gopls"), ("python", "pylsp"), ("rust", "rust-analyzer")])
@pytest.mark.exhaustive("go", "rust")
def test_a_real_server_finds_them(tmp_path, language, server):
    check_lsp_record(tmp_path, shop_with_vendored_code(language, tmp_path), server)


@pytest.mark.docker
def test_a_configured_server_knows_types_that_the_index_cannot_and_its_failure_is_named(tmp_path, capsys):
    classes = "".join(f"class {name}:\n    def speak(self):\n        return '{name} here'\n" for name in ("Cat", "Dog"))
    caller = 'def run():\n    "Runs."\n    pet = Dog()\n' + "    pet.speak()\n" * 3
    total_task(tmp_path, write_files(tmp_path / "app", {"a.py": classes + caller}))
    record = enriched(tmp_path, "--mode=lsp_context", "--language-server=python=/usr/bin/python3 -m pylsp")
    assert record["lsp_extraction"]["resolver"] == "/usr/bin/python3 -m pylsp"
    assert re.findall(r"(\w+) here", json.dumps(record["function_component"])) == ["Dog"]
    arguments = [
        "enrich",
        str(tmp_path / "tasks.jsonl"),
        "--mode=lsp_context",
        "--language-server=python=no-such-server",
    ]
    assert main(arguments) == 1
    assert "no-such-server: not found" in capsys.readouterr().err


@each_language
@pytest.mark.parametrize("mode", ["rag_bm25", "rag_dense"])
def test_retrieval_never_shows_tests_vendored_code_or_the_function(tmp_path, endpoint, language, mode):
    task = shop_with_vendored_code(language, tmp_path)
    shown = context(task, mode, context_size=30, **serve_embeddings(endpoint))
    assert CART.search(shown)
    assert not re.search("OWN_TEST|VENDORED", shown)
    assert task.focal_code.split("\n")[0] not in shown


def test_inline_tests_far_from_the_function_are_not_retrieved(tmp_path):
    shop = copy_shop("rust", tmp_path)
    tests = (shop / "src/lib.rs").read_text().partition("#[cfg(test)]")
    write_files(shop, {"src/other.rs": "pub fn other() {}\n" + "".join(tests[1:])})
    shown = context(total_task(tmp_path, shop), "rag_bm25")
    assert ("pub fn other" in shown, "test" in shown.lower()) == (True, False)


@pytest.fixture
def library(tmp_path):
    """Of many unrelated files, one resembles the function."""
    files = {f"noise_{at}.py": "".join(f"COLOUR_{at}_{line} = {line}\n" for line in range(40)) for at in range(6)}
    files["lead.py"] = "def load(path):\n    with open(path) as file:\n        return json.load(file)\n"
    files["main.py"] = (
        'def read(path):\n    "Read settings."\n    with open(path) as file:\n        text = file.read()\n'
        "    found = json.loads(text)\n    return found\n"
    )
    total_task(tmp_path, write_files(tmp_path / "app", files))
    return tmp_path


def test_records_have_the_published_format_and_are_cached(library, endpoint, monkeypatch):
    options = [f"--{name}={value}" for name, value in serve_embeddings(endpoint).items()]
    options += ["--mode=rag_bm25,rag_dense", "--context-size=30"]
    record = enriched(library, *options)
    for retriever in ("bm25", "unixcoder"):
        windows = record[f"retrieved_contexts_{retriever}"]
        scores = [window[f"{retriever}_score"] for window in windows]
        assert (len(windows), scores) == (20, sorted(scores, reverse=True))
        assert windows[0]["metadata"] == [
            {
                "fpath_tuple": ["app", "lead.py"],
                "repo": "app",
                "type": "repo_context",
                "line_no": 0,
                "start_line_no": 0,
                "end_line_no": 3,
                "window_size": 30,
                "slice_size": 10,
            }
        ]
    with monkeypatch.context() as patched:
        patched.delattr(Retriever, "__init__")
        assert enriched(library, *options) == record
    endpoint.requests.clear()
    write_files(library / "app", {"new.py": "NEW = 1\n"})
    enriched(library, *options)
    assert [request.body["input"] for request in endpoint.requests] == [["NEW = 1"]]


@pytest.mark.slow
def test_a_hugging_face_model_finds_the_similar_file(library):
    record = enriched(library, "--mode=rag_dense")
    best, second = record["retrieved_contexts_unixcoder"][:2]
    assert (best["metadata"][0]["fpath_tuple"][1], record["embedder"]) == ("lead.py", "Xenova/all-MiniLM-L6-v2")
    assert best["unixcoder_score"] > 0.5 > second["unixcoder_score"]


def test_an_embedders_failure_is_named_and_the_models_key_stays_home(library, endpoint, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-another-provider")
    endpoint.script(failure(404, "no such model"))
    before = (library / "tasks.jsonl").read_bytes()
    options = ["--mode=rag_dense", "--embedder=nope", f"--embedder-api-base={endpoint.url}"]
    assert main(["enrich", str(library / "tasks.jsonl"), *options]) == 1
    assert "no such model" in capsys.readouterr().err
    assert "another-provider" not in endpoint.requests[0].headers["authorization"]
    assert (library / "tasks.jsonl").read_bytes() == before


@pytest.mark.parametrize("seed", range(5))
def test_the_inverted_index_gives_the_librarys_scores(seed):
    draw = random.Random(seed)
    documents = [[str(int(draw.expovariate(0.1))) for _ in range(draw.randint(1, 40))] for _ in range(60)]
    query = [*documents[0], "unknown"]
    np.testing.assert_allclose(
        bm25.Bm25(documents).get_scores(query), BM25Okapi(documents).get_scores(query), atol=1e-4
    )
