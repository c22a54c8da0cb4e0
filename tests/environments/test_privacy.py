"""What git ignores, and a run's secrets, reach no sandbox, prompt or file."""

import os
import shutil

import pytest

from pytest_xrepotest import HarnessError, Judge, UsageError, build_prompt, load_tasks
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.archives import unpack_files
from tests.support.cases import write_jsonl
from tests.support.project import spec
from tests.support.shops import commit_all, crawl, git, names, write_files

pytestmark = pytest.mark.usefixtures("own_home")
SECRET = "sk-from-a-dotenv-0123456789"
APP = {
    "app.py": "from local_settings import password\n\ndef connect():\n    return password()\n",
    "local_settings.py": f"def password():\n    return '{SECRET}'\n",
}


def copied(folder):
    named = {"task_id": 0, "function_name": "f", "file_path": f"{folder.name}/", "focal_code": "f"}
    task = Task.model_validate({**named, "language": "python", "repository_folder": folder})
    return set(unpack_files(RepositoryFolders().archive(task)))


def empty(*paths):
    return dict.fromkeys(paths, "")


def test_every_kind_of_ignore_rule_holds_and_dependencies_stay(tmp_path):
    rules = {".gitignore": "*.log\nbuild/\nvendor/\n.env\n", "lib/.gitignore": "mine.rb\n"}
    public = empty("lib/a.rb", "tracked.log", "vendor/money/a.php", "vendor/money/auth.json", "untracked.rb")
    private = empty(".env", "a b.log", "build/x", "lib/mine.rb", "excluded", "vendor/.env", "module/notes.txt")
    folder = write_files(tmp_path / "app", {**rules, **public, **private, "module/.gitignore": "notes.txt"})
    commit_all(folder / "module")
    git(folder, "init")
    git(folder, "add", "--force", "tracked.log", "lib/a.rb")
    write_files(folder, {".git/info/exclude": "excluded"})
    assert copied(folder) == {*rules, *public, "module/.gitignore"}
    assert copied(folder / "lib") == {"a.rb", ".gitignore"}


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a folder away")
def test_a_checkout_of_another_owner_is_no_exception(tmp_path):
    folder = write_files(tmp_path / "app", {".gitignore": "notes.txt", "notes.txt": ""})
    commit_all(folder)
    for path in (folder, folder / ".git"):
        shutil.chown(path, 4242)
    assert copied(folder) == {".gitignore"}


def test_outside_git_the_usual_secret_files_stay_out_and_an_outer_projects_rules_do_not_apply(tmp_path):
    commit_all(write_files(tmp_path, {".gitignore": "lib/\nrepos/\n"}))
    key = "-----BEGIN PRIVATE KEY-----"
    public = {**empty("lib/secrets.py", ".env.example", "spec/fixtures/plain.env", "ca.pem"), "tests/tls.key": key}
    private = {**empty(".env", "web/.env.local", ".npmrc", ".aws/config", "config/master.key"), "deploy.pem": key}
    assert copied(write_files(tmp_path / "repos/app", {**public, **private})) == set(public)


def test_the_config_names_what_a_build_needs(tmp_path):
    config = {
        ".gitignore": "gen/\n_version.py\n*.toml",
        "xrepotest.toml": 'keep_ignored = ["gen/*.py", "*/_version.py"]',
    }
    kept = empty("gen/api.py", "app/_version.py")
    git(write_files(tmp_path / "app", {**config, **kept, "gen/token.txt": ""}), "init")
    assert copied(tmp_path / "app") == {*config, *kept}


@pytest.mark.parametrize("in_git", [True, False])
def test_a_private_module_is_neither_crawled_nor_quoted(tmp_path, in_git):
    folder = write_files(tmp_path / "app", {**APP, ".gitignore": "local_settings.py"})
    if in_git:
        commit_all(folder)
    assert names(crawl(tmp_path / "tasks.jsonl", folder, "--no-filters")) == ["connect"]
    (task,) = load_tasks(tmp_path / "tasks.jsonl", repos=tmp_path)
    assert not any(SECRET in build_prompt(task, mode).user for mode in ("sliced", "rag_bm25"))
    record = {"task_id": 0, "function_name": "password", "file_path": "app/local_settings.py", "language": "python"}
    write_jsonl(tmp_path / "own.jsonl", [{**record, "focal_code": APP["local_settings.py"].strip()}])
    with pytest.raises(UsageError, match=r"private.*keep_ignored"):
        build_prompt(load_tasks(tmp_path / "own.jsonl", repos=tmp_path)[0])


@pytest.mark.docker
def test_a_build_that_lacks_an_ignored_file_says_how_to_keep_it(project):
    folder = project.folder / "repos/sums"
    source = (folder / "lib/sums.rb").read_text()
    write_files(
        folder, {"lib/sums.rb": f'require_relative "rates"\n{source}', "lib/rates.rb": "", ".gitignore": "rates.rb"}
    )
    commit_all(folder)
    said = project.run(project.replay(spec(0)), "--tb=no").output
    assert "left out (lib/rates.rb); name any that is needed in `keep_ignored`" in said
    with Judge() as judge, pytest.raises(HarnessError, match="keep_ignored"):
        judge.judge(load_tasks(project.folder / "tasks.jsonl", repos=folder.parent)[0], spec(0))
    write_files(folder, {"xrepotest.toml": 'keep_ignored = "lib/rates.rb"'})
    assert project.run(project.replay(spec(0)), "-k", "add_0").status == 0


@pytest.mark.docker
def test_a_failing_test_that_prints_secrets_leaks_none(project, served, endpoint):
    secrets = {"ignored": SECRET, "key": "sk-of-the-endpoint-0123456789", "variable": "hunter2-hunter2"}
    project.write_tasks(1)
    files = {".env": secrets["ignored"], ".gitignore": ".env", "notes.txt": secrets["key"]}
    commit_all(write_files(project.folder / "repos/sums", files))
    project.environment["OPENAI_API_KEY"] = secrets["key"]
    prints = 'raise [*Dir["{.env,notes.txt}"].map { File.read(_1) }, ENV["DB_PASSWORD"], "end"].join(" ")'
    endpoint.script(spec(0, before=prints))
    options = ("--xrepotest-repair=1", "--junitxml=data/junit.xml", "-n1")
    ended = project.run(served, *options, f"--xrepotest-env=ruby:DB_PASSWORD={secrets['variable']}")
    assert "[redacted] [redacted] end" in ended.output
    written = (file for top in ("data", "cache") for file in (project.folder / top).rglob("*") if file.is_file())
    everything = ended.output + endpoint.requests[1].prompt + "".join(file.read_text() for file in written)
    assert [name for name, secret in secrets.items() if secret in everything] == []
