"""Official tasks in images with the official layout."""

import gzip
import hashlib
import json
import secrets

import pytest

from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from pytest_xrepotest.store.archives import pack_files
from tests.support import official
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.registry import ImageRegistry

pytestmark = pytest.mark.docker


def run_official(project, language, reply, *arguments):
    write_jsonl(project.folder / "answers.jsonl", [{"task_id": 0, "response": reply}])
    usual = ("--xrepotest-model=replay:answers.jsonl", "--xrepotest-tasks=official", f"--lang={language}")
    return project.run(*usual, *arguments, bare=True)


@pytest.mark.slow
@pytest.mark.parametrize("language", official.FOCAL_FILES)
@pytest.mark.exhaustive("go", "rust", "julia", "php")
def test_a_task_runs_offline_with_the_dependencies_that_root_installed(project, hub, stand_in, language):
    stand_in(language)
    ended = run_official(
        project, language, official.answer_of(language), "-k", f"{language}-0-", "--xrepotest-mutation"
    )
    summary = project.summary()
    assert (ended.status, summary["invocation_rate"]) == (0, 100)
    assert summary["mutation_score"] > 50
    assert (summary["suite"]["name"], summary["suite"]["revision"]) == ("official", hub.commit)
    assert summary["image"].startswith(f"xrepotest-standin-{language}:latest sha256:")
    # The Rust stand-in has no LLVM tools of its own.
    assert summary["line_coverage"] == 100


def test_a_broken_repository_is_listed_and_not_blamed_on_the_model(project, xrepotest, stand_in):
    stand_in("ruby")
    ended = run_official(project, "ruby", official.answer_of("ruby"))
    assert project.outcomes() == {0: "passed", 1: "no_code", 2: "no_code", 3: "harness_error"}
    assert project.summary()["test_pass_rate"] == pytest.approx(100 / 3)
    assert "needs/a/newer/ruby" in project.summary()["unrunnable"]["broken"]
    assert "\nunrunnable repository broken: " in ended.output

    said = xrepotest("validate --lang ruby --output runnable.jsonl", status=1)
    assert "ruby/shop: 3 of 3 runnable\nruby/broken: 0 of 1 runnable\n  unrunnable: 3: " in said
    assert [row["task_id"] for row in read_jsonl(project.folder / "runnable.jsonl")] == [0, 1, 2]
    assert "3 of 3 tasks are runnable" in xrepotest("validate --lang ruby --subset runnable.jsonl")


def test_an_image_and_variables_can_be_set_for_a_language_or_a_repository(project, hub, stand_in):
    stand_in("ruby")
    project.environment["XREPOTEST_OFFICIAL_IMAGES"] = "never-used-{lang}"
    ours = official.IMAGES.format(lang="ruby")
    reply = official.answer_of("ruby").replace(
        "    expect(", '    expect(ENV.values_at("A", "B")).to eq(%w[1 s3cret])\n    expect('
    )
    variables = [
        f"--xrepotest-env={each}" for each in ("ruby:A=1", "ruby:B=2", "ruby/Shop:B=s3cret", "ruby/broken:A=9")
    ]
    ended = run_official(project, "ruby", reply, "-k", "ruby-0-", f"--xrepotest-image=ruby/shop={ours}", *variables)
    assert ended.status == 0
    assert "s3cret" not in json.dumps(project.summary())


@pytest.mark.exhaustive
def test_the_images_own_copy_of_a_repository_is_out_of_a_tests_reach(project, hub, stand_in):
    stand_in("ruby")
    looks = '    expect { Dir.children("/app/repo_data") }.to raise_error(Errno::EACCES)\n    expect('
    assert (
        run_official(project, "ruby", official.answer_of("ruby").replace("    expect(", looks), "-k", "ruby-0-").status
        == 0
    )


def test_under_emulation_there_is_a_warning_and_more_time(project, hub, stand_in, relay):
    stand_in("ruby")
    architecture = connect().version()["Arch"]
    relay.rewrites = {f'"Arch":"{architecture}"'.encode(): f'"Arch":"{architecture[::-1]}"'.encode()}
    project.environment["DOCKER_HOST"] = relay.url
    slow = official.answer_of("ruby").replace("    expect(", "    sleep 3\n    expect(")
    ended = run_official(project, "ruby", slow, "-k", "ruby-0-", "--xrepotest-timeout=2.5")
    assert (ended.status, ended.output.count("runs under emulation")) == (0, 1)


def test_an_image_is_pulled_on_demand_and_a_missing_one_is_named(project, hub):
    layer = pack_files({"marker": secrets.token_bytes()})
    client, said = connect(), []
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
    config = {"architecture": client.version()["Arch"], "os": "linux", "rootfs": rootfs}
    with ImageRegistry("team/tiny", json.dumps(config).encode(), gzip.compress(layer)) as registry:
        image = Images(client, said.append).pulled(f"{registry.host}/team/tiny:latest")
        client.remove_image(image.tag)
        project.environment["XREPOTEST_OFFICIAL_IMAGES"] = f"{registry.host}/team/{{lang}}:latest"
        ended = run_official(project, "go", "")
    assert [line.split()[0] for line in said] == ["pulling", f"{image.tag}:"]
    assert (ended.status, f"pulling {registry.host}/team/go:latest" in ended.output) == (
        pytest.ExitCode.USAGE_ERROR,
        True,
    )


def test_retrieval_files_that_the_dataset_lacks_are_passed_over_and_made_up_for(project, hub, xrepotest, stand_in):
    stand_in("ruby")
    hub.publish({name: content for name, content in official.dataset().items() if "_ws30_" not in name})
    assert xrepotest("fetch --lang ruby").count("is not in the dataset") == 2
    assert len(hub.downloads) == 6
    project.environment["HF_HUB_OFFLINE"] = "1"
    said = xrepotest("prompts --lang ruby --mode rag_bm25 --context_size 30 --top_k 1 --function total")
    assert "the dataset has no data/rag/ruby_functions_ws30" in said
    first, _ = read_jsonl(project.folder / "data/responses/ruby/rag_bm25_ws30_k1/prompts.jsonl")
    assert ("module Receipt" in first["prompt"], "bm25 window" in first["prompt"]) == (True, False)
