"""The official dataset, through the real hub client."""

from tests.support import official

BASE = "src/xrepotest/environments/xrepotest/go_functions.jsonl"


def listed(project, *arguments):
    arguments = ("--xrepotest-model=empty", "--xrepotest-tasks=official", "--collect-only", "-q", *arguments)
    return project.run(*arguments, bare=True)


def with_go_renamed(name):
    files = official.dataset()
    return {**files, "data/base/go_functions.jsonl": files["data/base/go_functions.jsonl"].replace(b"Total", name)}


def test_groups_and_languages_choose_files_and_none_comes_twice(xrepotest, hub):
    assert f"solis-soict/xrepotest at {hub.commit}" in xrepotest("fetch --group base --lang Rust")
    assert hub.downloads == ["rust_functions.jsonl"]
    assert "[40/40]" in xrepotest("fetch")
    assert len(hub.downloads) == len(set(hub.downloads)) == 40
    xrepotest("fetch --group lsp --lang go --force")
    assert hub.downloads[40:] == ["go_functions_enriched.jsonl"]


def test_a_run_fetches_what_it_lacks_from_the_pinned_revision(project, xrepotest, hub):
    xrepotest("fetch --group base --lang php")
    newer = hub.publish(with_go_renamed(b"Newer"))
    assert "go-0-Shop-main-Total" in listed(project, "--lang=go").output
    assert hub.downloads == ["php_functions.jsonl", "go_functions.jsonl"]
    assert newer in xrepotest("fetch --group base --lang go --force")
    assert "go-0-Shop-main-Newer" in listed(project, "--lang=go").output
    xrepotest(f"fetch --group base --lang go --revision {hub.commit}")
    assert "go-0-Shop-main-Total" in listed(project, "--lang=go").output


def test_a_mirror_can_be_named_and_can_be_private(project, xrepotest, hub):
    hub.publish(with_go_renamed(b"Mirrored"), "team/mirror")
    hub.token = "hf_loopback"
    assert "check the name and HF_TOKEN" in xrepotest("fetch --repo team/mirror", status=2)
    project.environment.update(HF_TOKEN=hub.token, XREPOTEST_HF_REPO="team/mirror")
    assert "go-0-Shop-main-Mirrored" in listed(project, "--lang=go").output


def test_offline_the_cache_serves_and_a_gap_is_named(project, xrepotest, hub):
    xrepotest("fetch --group base --lang go")
    project.environment["HF_HUB_OFFLINE"] = "1"
    assert listed(project, "--lang=go").status == 0
    assert (
        "php_functions.jsonl from the dataset solis-soict/xrepotest: HF_HUB_OFFLINE is set"
        in listed(project, "--lang=php").output
    )
    assert hub.downloads == ["go_functions.jsonl"]


def test_a_wrong_revision_is_named(xrepotest):
    assert "it has no such revision" in xrepotest("fetch --revision v9", status=2)


def test_a_checkout_of_the_original_gets_its_files_and_its_own_are_used(project, xrepotest, hub):
    (project.folder / "src/experiments/evaluation").mkdir(parents=True)
    project.write(BASE, with_go_renamed(b"Local")["data/base/go_functions.jsonl"].decode())
    assert "already there" in xrepotest("fetch --lang go")
    assert (project.folder / "data/enriched/lsp/go_functions_enriched.jsonl").is_file()
    assert len(list((project.folder / "data/enriched/rag").iterdir())) == 6
    assert "go-0-Shop-main-Local" in listed(project, "--lang=go").output
    assert hub.commit in xrepotest("fetch --group base --lang go --force")
    assert "Total" in (project.folder / BASE).read_text()
