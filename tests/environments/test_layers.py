"""Dependencies are installed once, by each language's own package manager, and no credential outlives that."""

import json
import secrets

import docker
import pytest

from pytest_xrepotest import Judge, Outcome, UsageError, build_prompt, load_tasks
from pytest_xrepotest.cli import main
from pytest_xrepotest.environments.repositories import Repository, RepositoryFolders
from pytest_xrepotest.environments.specs import spec_for
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import credentials
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from tests.support import packages
from tests.support.cases import LANGUAGES, read_jsonl
from tests.support.packages import PASSWORD
from tests.support.shops import ANSWERS, copy_shop, crawl, total_task, write_files


@pytest.fixture
def registry(tmp_path, monkeypatch):
    server = packages.PrivateRegistry(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificates))
    yield server
    server.close()


@pytest.fixture
def repository(tmp_path):
    """Under a name that no earlier run has made a layer for."""
    folder = tmp_path / f"till{secrets.token_hex(4)}"
    yield folder
    Images(connect(), print).prune(lambda tag: folder.name in tag)


def layers_of(repository):
    return [image.tag for image in Images(connect(), print).ours() if repository.name in image.tag]


def tasks_of(repository, *options):
    crawl(repository.with_suffix(".jsonl"), repository, "--no-filters", *options)
    return load_tasks(repository.with_suffix(".jsonl"))


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.exhaustive("go", "rust", "julia", "python")
def test_a_private_registry_serves_a_layer_that_holds_no_credential(
    language, registry, repository, monkeypatch, capsys
):
    customer = getattr(packages, language)(registry)
    for name, value in customer.variables.items():
        monkeypatch.setenv(name, value)
    home = write_files(repository.with_name("home"), customer.secret_files)
    named = [f"{home / path}={path}" for path in customer.secret_files]
    (task,) = tasks_of(write_files(repository, customer.files))
    with Judge(install_secret=named, sandbox="docker") as judge:
        verdict = judge.judge(task, customer.answer)
    assert verdict.outcome is Outcome.PASSED, verdict.log

    if Registry([]).language(language).server:
        assert "100 * euros" in build_prompt(task, "lsp_context").user

    registry.served.clear()
    source = repository / task.path_in_repository
    source.write_text(source.read_text() + "\n")
    with Judge(sandbox="docker") as judge:
        assert judge.judge(task, customer.answer.replace("200", "300")).outcome is Outcome.FAILED
    (layer,) = layers_of(repository)
    assert registry.served == []

    client, search = docker.from_env(), f"grep -rsl {PASSWORD} /opt/dependencies /root /run /tmp /etc /work; echo $?"
    assert client.containers.run(layer, ["sh", "-c", search], remove=True, network_mode="none").strip() != b"0"
    recorded = json.dumps([client.api.inspect_image(layer), client.api.history(layer)])
    assert PASSWORD not in recorded + str(capsys.readouterr()) + repository.with_suffix(".jsonl").read_text()


@pytest.mark.docker
@pytest.mark.slow
def test_a_monorepo_of_python_packages_is_installed_from_the_public_index(repository):
    backend = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    manifest = backend + '[project]\nname = "{}"\nversion = "1.2"\ndescription = ""\ndependencies = {}\n'
    files = {
        "libs/till/pyproject.toml": manifest.format("till", ["xrepotest-fees", "six"]),
        "libs/till/till/__init__.py": "import importlib.metadata, six, xrepotest_fees\n\n"
        "def version():\n    return importlib.metadata.version('till')\n",
        "libs/fees/pyproject.toml": manifest.format("xrepotest-fees", []),
        "libs/fees/xrepotest_fees/__init__.py": "",
        "libs/broken/pyproject.toml": manifest.format("broken", ["!"]),
    }
    (task,) = tasks_of(write_files(repository, files), "--subfolder=libs/till")
    with Judge(sandbox="docker") as judge:
        verdict = judge.judge(task, "import till\n\ndef test_version():\n    assert till.version() == '1.2'")
    assert verdict.outcome is Outcome.PASSED, verdict.log


@pytest.mark.docker
@pytest.mark.slow
def test_a_config_adds_packages_commands_and_variables(repository):
    config = 'packages = ["hello"]\nafter_install = "hello >made.txt"\nenv = { TILL_MODE = "demo" }\n'
    source = "import os\n\ndef greet():\n    return open('made.txt').read() + os.environ['TILL_MODE']\n"
    (task,) = tasks_of(write_files(repository, {"xrepotest.toml": config, "till.py": source}))
    with Judge(sandbox="docker") as judge:
        answer = "from till import greet\n\ndef test_greet():\n    assert greet() == 'Hello, world!\\ndemo'"
        assert judge.judge(task, answer).outcome is Outcome.PASSED


@pytest.mark.docker
def test_a_failed_install_names_its_cause_and_costs_only_its_own_tasks(project, registry, repository, served, endpoint):
    customer = packages.python(registry)
    write_files(repository, {**customer.files, "requirements.txt": "money>=2\n"})
    crawl(project.folder / "all.jsonl", repository, copy_shop("python", project.folder), "--min-lines=2")
    project.environment.update(customer.variables, SSL_CERT_FILE=str(registry.certificates))
    ended = project.run(served, "--xrepotest-tasks=all.jsonl", "--xrepotest-cache=off", "--tb=no", bare=True)
    assert "money>=2" in project.summary()["unrunnable"][repository.name]
    assert (ended.output.count(f"of {repository.name} (again only"), PASSWORD in ended.output) == (1, False)
    assert len(endpoint.requests) == project.summary()["judged"] == 3
    assert layers_of(repository) == []


@pytest.mark.docker
def test_notices_outlive_an_install_that_is_repeated_only_once(repository, capsys):
    config = "before_install = 'echo xrepotest: went on without abacus'\n"
    tasks_of(write_files(repository, {"xrepotest.toml": config, "till.rb": "def price\n  1\nend\n"}))
    said = []
    for _ in range(3):
        assert main(["build", str(repository.with_suffix(".jsonl"))]) == 0
        said.append("".join(capsys.readouterr()))
    assert [f"{repository.name}: went on without abacus" in each for each in said] == [True, True, True]
    assert ["installing the dependencies" in each for each in said] == [True, True, False]
    assert len(layers_of(repository)) == 1


@pytest.mark.docker
def test_a_layer_that_a_registry_left_incomplete_is_mended_by_the_next_run(registry, repository, monkeypatch, tmp_path):
    customer = packages.go(registry)
    monkeypatch.setenv("GOPROXY", registry.url)
    netrc = write_files(repository.with_name("home"), customer.secret_files) / ".netrc"
    files = {
        "go.mod": "module example.org/till\ngo 1.22\nrequire example.org/money v1.0.0\n",
        "go.sum": customer.files["till/go.sum"],
        "till.go": "package till\n\nfunc price(euros int) int { return 100 * euros }\n",
        "till_test.go": 'package till\nimport "example.org/money"\nfunc cents() int { return money.Cents(2) }\n',
    }
    (task,) = tasks_of(write_files(repository, files))
    outcomes, asked = [], []
    for offered in ({}, registry.files, registry.files):
        registry.files, registry.served = offered, []
        with Judge(install_secret=[f"{netrc}=.netrc"], sandbox="docker", cache=tmp_path / "cache") as judge:
            outcomes.append(judge.judge(task, customer.answer.replace("200", "cents()")).outcome)
        asked.append(bool(registry.served))
    assert outcomes == [Outcome.COMPILE_ERROR, Outcome.PASSED, Outcome.PASSED]
    assert asked == [False, True, False]


@pytest.mark.docker
def test_an_install_that_stores_a_credential_makes_no_layer(repository, monkeypatch, capsys):
    monkeypatch.setenv("ACME", PASSWORD)
    config = "before_install = 'echo \"$ACME\" | tee /etc/acme'\n"
    tasks_of(write_files(repository, {"xrepotest.toml": config, "till.py": "def price():\n    return 1\n"}))
    assert main(["build", str(repository.with_suffix(".jsonl")), "--install-secret=ACME"]) == 1
    said = capsys.readouterr().out
    assert ("/etc/acme\nThe install wrote a credential" in said, PASSWORD in said) == (True, False)
    assert layers_of(repository) == []


@pytest.mark.docker
def test_validation_drops_the_tasks_that_cannot_run(tmp_path, capsys):
    shop = write_files(
        copy_shop("python", tmp_path), {"src/shop/gpu.py": "import cuda\n\ndef burn():\n    return 1 + 1\n"}
    )
    records = crawl(tmp_path / "tasks.jsonl", shop, "--min-lines=2", "--validate", "--cache=off")
    assert "burn" not in [record["function_name"] for record in records]
    said = capsys.readouterr().out
    assert "3 of 4 tasks are runnable" in said and "No module named 'cuda'" in said
    assert len(load_tasks(tmp_path / "tasks.jsonl")) == len(read_jsonl(tmp_path / "tasks.jsonl")) == 3


def layer_for(language, folder):
    task = total_task(folder, folder / "shop")
    return spec_for(Registry([]).language(language), Repository.of(task, RepositoryFolders())).layer


@pytest.mark.parametrize("language", ANSWERS)
def test_a_repository_without_dependencies_needs_no_layer(tmp_path, language):
    copy_shop(language, tmp_path)
    assert layer_for(language, tmp_path) is None


def test_only_manifests_and_watched_files_renew_a_layer(tmp_path):
    files = {"requirements.txt": "six\n", "xrepotest.toml": 'watch = "schema/*"', "schema/a.proto": "", "notes.py": ""}
    shop, seen = write_files(copy_shop("python", tmp_path), files), []
    for changed in ("notes.py", "notes.py", "requirements.txt", "schema/a.proto"):
        (shop / changed).write_text((shop / changed).read_text() + "\n")
        seen.append(layer_for("python", tmp_path).manifests)
    assert (seen[0] == seen[1], len(set(seen))) == (True, 3)


@pytest.mark.parametrize(
    ("config", "message"),
    [("packages = [", "not valid TOML"), ("pakages = []", "pakages: extra"), ('packages = ["a; b"]', "packages.0")],
)
def test_a_bad_config_is_named(tmp_path, config, message):
    task = total_task(tmp_path, copy_shop("go", tmp_path))
    write_files(tmp_path / "shop", {"xrepotest.toml": config})
    with pytest.raises(UsageError, match=f"shop/xrepotest.toml: {message}"):
        spec_for(Registry([]).language("go"), Repository.of(task, RepositoryFolders()))


@pytest.mark.parametrize(
    "text",
    [
        f"https://me:{PASSWORD}@example.org/simple",
        f"machine example.org login me password {PASSWORD}",
        f'[registries.acme]\ntoken = "{PASSWORD}"',
        json.dumps({"github-oauth": {"github.com": PASSWORD}}),
        f'BUNDLE_EXAMPLE__ORG: "me:{PASSWORD}"',
        PASSWORD,
    ],
)
def test_a_secret_in_a_file_is_redacted(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert credentials.gather([str(tmp_path / "file")]).redact(f"sent {PASSWORD}.") == "sent [redacted]."


def test_an_install_sees_no_other_variable_of_the_host(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    for language in map(Registry([]).language, LANGUAGES):
        assert "OPENAI_API_KEY" not in credentials.gather([], language.installer.host_variables).variables


@pytest.mark.docker
@pytest.mark.exhaustive
def test_go_modules_for_tests_are_installed_as_far_as_they_can_be(registry, repository, monkeypatch, capsys):
    customer = packages.go(registry)
    monkeypatch.setenv("GOPROXY", registry.url)
    netrc = write_files(repository.with_name("home"), customer.secret_files) / ".netrc"
    sums = customer.files["till/go.sum"]
    files = {
        "go.mod": "module example.org/till\ngo 1.22\nrequire (\nexample.org/money v1.0.0\nexample.org/gone v1.0.0\n)\n",
        "go.sum": sums + sums.replace("money", "gone"),
        "till.go": "package till\n\nfunc price(euros int) int { return 100 * euros }\n",
        "till_test.go": 'package till\nimport "example.org/gone"\nimport "example.org/money"\n'
        "func lost() int { return gone.Cents(1) }\nfunc cents() int { return money.Cents(2) }\n",
    }
    (task,) = tasks_of(write_files(repository, files))
    with Judge(install_secret=[f"{netrc}=.netrc"], sandbox="docker") as judge:
        verdict = judge.judge(task, customer.answer.replace("200", "cents()"))
    assert verdict.outcome is Outcome.PASSED, verdict.log
    prompt = build_prompt(task).user
    assert "Installed for tests: testing, example.org/money v1.0.0." in prompt
    assert ("func cents()" in prompt, "func lost()" in prompt) == (True, False)
    capsys.readouterr()
    assert main(["build", str(repository.with_suffix(".jsonl"))]) == 0
    assert "could not be downloaded: example.org/gone" in "".join(capsys.readouterr())
