"""Agents in containers, behind the real proxy, with a scripted provider on a network of the test's own."""

import errno
import json
import os
import re
import secrets
from contextlib import ExitStack, closing
from pathlib import Path

import docker
import pytest

from pytest_xrepotest import UsageError
from pytest_xrepotest.models import agents
from pytest_xrepotest.models.agents.launch import Launch
from pytest_xrepotest.models.agents.transcript import Transcript
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from pytest_xrepotest.sandbox.docker.provider import DockerProvider
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Settings
from tests.support.cases import read_jsonl
from tests.support.project import spec, wait_until
from tests.support.shops import ANSWERS, copy_shop, crawl

PRESETS = agents.pytest_xrepotest_agents()
KEY = "made-up-key-for-the-scripted-provider"
PROVIDER = Path(__file__).parent.parent / "fixtures/provider.py"


class Uplink:
    """An internal network that stands for the internet."""

    def __init__(self):
        self._client = docker.from_env()
        self._image = Images(self._client.api, print).ensure("python", Registry([]).language("python").recipe).tag
        self._network = self._client.networks.create(f"xrepotest-test-{secrets.token_hex(4)}", internal=True)
        self._servers = {}
        self.name = self._network.name

    def serve(self, host, script=""):
        command = ["timeout", "900", "python3", "-c", PROVIDER.read_text(), script]
        server = self._servers[host] = self._client.containers.create(self._image, command, network=self.name)
        self._network.disconnect(server)
        self._network.connect(server, aliases=[host])
        server.start()
        server.reload()
        return server.attrs["NetworkSettings"]["Networks"][self.name]["IPAddress"]

    def requests(self, host):
        return [json.loads(line) for line in self._servers[host].logs(stderr=False).splitlines()]

    def close(self):
        for server in self._servers.values():
            server.remove(force=True)
        self._network.remove()


@pytest.fixture
def uplink():
    network = Uplink()
    yield network
    network.close()


@pytest.fixture
def run_agent(project):
    """The only credential is a made-up one, from a file."""
    project.write("key.txt", KEY)

    def run(agent, *arguments, language="python"):
        if not (project.folder / "shop").exists():
            crawl(project.folder / "shop.jsonl", copy_shop(language, project.folder), "--require-docstring")
        usual = ("--xrepotest-tasks=shop.jsonl", "--xrepotest-cache=cache", "--xrepotest-api-key-file=key.txt")
        return project.run(f"--xrepotest-model=agent:{agent}", *usual, *arguments, bare=True)

    return run


def own_agent(project, script, **more):
    described = {"command": ["sh", "-c", script], **more}
    project.write(
        "agents.toml",
        "[agents.mine]\n"
        + "".join(f"{key} = {value if key in more else json.dumps(value)}\n" for key, value in described.items()),
    )
    return "mine", "--xrepotest-agents=agents.toml"


def meta(project):
    (file,) = project.folder.rglob("agentic_meta.jsonl")
    return [{**row, "said": (file.parent / row["transcript"]).read_text()} for row in read_jsonl(file)]


def writes(path, text):
    return f"cat >>{path} <<'END'\n{text}\nEND\n"


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.parametrize(("agent", "base"), [("claude-code", ""), ("codex", "/v1")])
@pytest.mark.exhaustive
def test_the_makers_binary_writes_a_test_through_the_proxy_and_reaches_nothing_else(
    project, run_agent, uplink, agent, base
):
    address = uplink.serve("elsewhere.test")
    fetch = "python3 -c 'import sys, urllib.request as web; web.urlopen(sys.argv[1], timeout=3)'"
    tries = {
        "provider": f"{fetch} http://provider.test:8000/",
        "proxied": f"{fetch} http://elsewhere.test:8000/",
        "tunnelled": f"{fetch} https://elsewhere.test:8000/",
        "direct": f"no_proxy='*' {fetch} http://{address}:8000/",
    }
    script = writes("tests/test_answer.py", ANSWERS["python"]) + "run-answer | tail -1\n"
    script += "".join(f'echo "{name}=$({command} 2>&1 | tail -1)."\n' for name, command in tries.items())
    uplink.serve(
        "provider.test", f"{script}echo own_tests=$(grep -rl OWN_T[E]ST . | wc -l); echo 'broken(' >src/shop/till.py"
    )
    reach = (f"--xrepotest-api-base=http://provider.test:8000{base}", f"--xrepotest-agent-network={uplink.name}")
    ended = run_agent(f"{agent}:scripted-1", *reach, "--xrepotest-reasoning-effort=low")
    assert (ended.status, project.summary()["line_coverage"]) == (0, 100)

    (session,) = meta(project)
    for shown in (
        "1 passed",
        "provider=\\.",
        "proxied=[^=]*403",
        "tunnelled=[^=]*403",
        "direct=[^=]*(unreachable|timed out)",
        "own_tests=0",
    ):
        assert re.search(shown, session["said"]), shown
    assert uplink.requests("elsewhere.test") == []
    first = next(each for each in uplink.requests("provider.test") if each["body"])
    assert KEY in json.dumps(first["headers"])
    assert (first["body"]["model"], '"effort": "low"' in json.dumps(first["body"])) == ("scripted-1", True)
    assert "def total(cart" in json.dumps(first["body"])
    assert (session["exit_reason"], session["num_turns"], project.summary()["usage"]["total_tokens"]) == (
        "completed",
        2,
        200,
    )
    assert (session["cost_usd"] is not None) == (agent == "claude-code")

    asked = len(uplink.requests("provider.test"))
    assert run_agent(f"{agent}:scripted-1", *reach, "--xrepotest-reasoning-effort=low").status == 0
    assert len(uplink.requests("provider.test")) == asked


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.parametrize(("agent", "base"), [("claude-code", ""), ("codex", "/v1")])
@pytest.mark.exhaustive
def test_the_makers_binary_stops_at_the_limit_on_turns(project, run_agent, uplink, agent, base):
    uplink.serve("provider.test", "sleep 0.5; echo ENDLESS")
    reach = (f"--xrepotest-api-base=http://provider.test:8000{base}", f"--xrepotest-agent-network={uplink.name}")
    run_agent(f"{agent}:scripted-1", *reach, "--xrepotest-agent-turns=2")
    assert (meta(project)[0]["exit_reason"], project.summary()["answer_limits"]) == ("max_turns", {"out_of_turns": 1})
    assert len(uplink.requests("provider.test")) <= 5


@pytest.mark.docker
def test_an_inline_test_is_captured_alone_and_the_key_reaches_neither_files_nor_the_judge(project, run_agent):
    answer = ANSWERS["rust"].replace("{ assert_eq!", '{ assert!(option_env!("MY_KEY").is_none()); assert_eq!')
    script = "grep -c OWN_TEST src/lib.rs; ls -a; echo $MY_KEY; sed -i s/19/50/ src/parts.rs\n"
    script += writes("src/lib.rs", answer)
    credentials = '[{variable = "MY_KEY"}]'
    assert run_agent(*own_agent(project, script, credentials=credentials), language="rust").status == 0
    assert "pub fn" not in project.rows()[0]["test"][0]
    assert meta(project)[0]["said"].startswith("0\n") and meta(project)[0]["said"].endswith("src\n[redacted]\n")
    written = (file for top in ("data", "cache") for file in (project.folder / top).rglob("*") if file.is_file())
    assert not any(KEY.encode() in file.read_bytes() for file in written)


@pytest.mark.docker
@pytest.mark.parametrize(
    ("script", "outcome", "ending"),
    [
        (writes("tests/test_answer.py", ANSWERS["python"]) + "sleep 600", "passed", "timeout"),
        ("echo I would rather not.", "no_code", "completed"),
        ("echo the key is wrong >&2; exit 3", "harness_error", None),
    ],
)
def test_how_a_session_ends(project, run_agent, script, outcome, ending):
    ended = run_agent(*own_agent(project, script), "--xrepotest-agent-timeout=3")
    assert project.rows()[0]["outcomes"] == [outcome]
    assert meta(project)[0]["exit_reason"] == ending if ending else "status 3: the key is wrong" in ended.output
    assert not ending or (project.rows()[0]["usage"]["total_tokens"], "tokens: unknown" in ended.output) == (None, True)


@pytest.mark.docker
def test_one_runs_agents_cannot_reach_each_other(uplink):
    client, language = connect(), Registry([]).language("python")
    provider = DockerProvider(client, Settings(model="m"), print)
    listen = "python3 -m http.server 8000 >/dev/null 2>&1 & echo $(hostname -i); wait"
    reach = "python3 -c 'import socket, sys; print(socket.socket().connect_ex((sys.argv[1], 8000)))' {}"
    with ExitStack() as stack:
        gateway = stack.enter_context(closing(provider.gateway((), (), (), uplink.name)))
        networks = [stack.enter_context(gateway.network()) for _ in range(2)]
        first, second = (
            stack.enter_context(closing(provider.open(SandboxSpec(language, "app", network=each), 0)))
            for each in networks
        )
        server = stack.enter_context(closing(first.start(listen)))
        address = next(server.output())[1].decode().strip()

        def status(sandbox):
            with closing(sandbox.start(reach.format(address))) as process:
                return int(b"".join(chunk for _, chunk in process.output()))

        wait_until(lambda: status(first) == 0, "the first agent listens")
        assert status(second) in (errno.ENETUNREACH, errno.EHOSTUNREACH)


@pytest.mark.docker
@pytest.mark.exhaustive
def test_the_agentic_command_keeps_each_tasks_test_apart(project):
    script = (
        f"n=$(grep -o 'add_[0-9]' | head -1 | cut -c5); cat >>spec/answer_spec.rb <<END\n{spec(0).strip('`ruby')}END"
    )
    own_agent(project, script.replace("add_0(1)).to eq(1)", "add_$n(1)).to eq($n + 1)"))
    suite = "--lang ruby --tasks tasks.jsonl --repos repos --cache off"
    project.replay(spec(0), spec(1, expected=9), spec(2, expected=9))
    project.command(f"run --model replay:answers.jsonl {suite}")
    baseline = "--baseline_model replay:answers.jsonl"
    project.command(f"subset --lang ruby {baseline} --hard-per-repo 1")
    project.command(f"agentic --agent mine --agents agents.toml --concurrency 2 --timeout 60 {baseline} {suite}")
    compared = json.loads(
        (project.folder / "data/results/ruby/agentic_mine/default/subset_comparison.json").read_text()
    )
    rates = [compared[side]["test_pass_rate"] for side in ("standard/replay:answers.jsonl", "agentic_mine")]
    assert (rates, [row["task_id"] for row in meta(project)]) == ([50, 100], compared["task_ids"])
    replies = read_jsonl(project.folder / "data/responses/ruby/agentic_mine/default/prompts_responses.jsonl")
    assert [re.findall(r"add_(\d)", row["response"]) for row in replies] == [
        [str(each)] for each in compared["task_ids"]
    ]


@pytest.fixture
def launch(monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})
    return lambda name, model="", **settings: Launch(
        name, PRESETS[name], model, Settings(model="m", **settings), "/home"
    )


def test_only_the_first_credential_is_passed_and_a_login_goes_only_to_its_maker(launch, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match=r"needs a credential: .*OPENAI_API_KEY, ~/.codex/auth.json"):
        launch("codex")
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/auth.json").write_text(json.dumps({"tokens": {"access_token": KEY}}))
    login = launch("codex")
    assert (list(login.files), login.variables, login.secrets.in_reply(KEY)) == ([".codex/auth.json"], {}, "[redacted]")
    assert "chatgpt.com" in login.hosts
    with pytest.raises(UsageError, match="needs a credential"):
        launch("codex", api_base="https://gateway.example/v1")
    monkeypatch.setitem(os.environ, "OPENAI_API_KEY", "key")
    keyed = launch("codex", api_base="https://gateway.example/v1")
    assert (keyed.files, keyed.variables, keyed.hosts) == ({}, {"CODEX_API_KEY": "key"}, ["gateway.example:443"])


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_takes_a_model_and_an_effort_and_does_without_them(launch, tmp_path, name):
    (tmp_path / "key").write_text(KEY)
    full, plain = (
        launch(name, *each[:1], reasoning_effort=each[1], api_key_file=tmp_path / "key")
        for each in (("m-1", "low"), ("", None))
    )
    assert "--model=m-1" in full.command and "low" in f"{full.command}{full.files}".lower()
    assert not re.search(r"\{(model|effort|api_base)\}|--model", f"{plain.command}{plain.variables}{plain.files}")
    assert all(json.loads(content) for each in (full, plain) for content in each.files.values())
    assert list(plain.variables.values()).count(KEY) == len(plain.hosts) == 1


def test_a_transcript_is_read_across_chunks_and_past_lines_that_are_no_json():
    transcript, used = Transcript(PRESETS["gemini-cli"].output), {"input_tokens": 7, "output_tokens": "many"}
    text = "".join(f"{json.dumps(each)}\n" for each in ({"type": "tool_use"}, [1], {"type": "result", "stats": used}))
    for byte in f"Loading...\n{text}".encode():
        transcript.add(bytes([byte]))
    assert (transcript.turns, transcript.usage.total_tokens, transcript.text) == (1, 7, f"Loading...\n{text}")


def heard(agent, *events):
    transcript = Transcript(PRESETS[agent].output)
    transcript.add("".join(f"{json.dumps(each)}\n" for each in events).encode())
    return transcript


def test_cache_reads_are_never_costed_at_the_full_price():
    counts = {"input_tokens": 10_000, "cache_read_input_tokens": 600_000, "output_tokens": 10_000}
    usage = heard("claude-code", {"type": "result", "usage": counts, "total_cost_usd": 0.37}).usage
    prices = {"model": "m", "input_price": 3, "output_price": 15}
    assert Settings(**prices).cost(usage) == 0.37
    assert Settings(**prices, cached_input_price=0.3).cost(usage) == pytest.approx(0.36)


def test_geminis_thinking_is_counted_and_its_kind_of_credential_is_named(launch, tmp_path):
    stats = {"total_tokens": 160, "input_tokens": 100, "output_tokens": 10, "cached": 80}
    usage = heard("gemini-cli", {"type": "result", "stats": stats}).usage
    assert (usage.completion_tokens, usage.reasoning_tokens, usage.cached_tokens) == (60, 50, 80)
    (tmp_path / "key").write_text(KEY)
    files = launch("gemini-cli", api_base="https://gateway.example", api_key_file=tmp_path / "key").files
    assert json.loads(files[".gemini/settings.json"])["security"]["auth"]["selectedType"] == "gemini-api-key"


@pytest.mark.parametrize(
    ("result", "failed"), [("[API Error: 401 No auth]", True), ("I test `[API Error: x]`.", False)]
)
def test_qwen_codes_api_error_is_no_success(result, failed):
    assert heard("openrouter", {"type": "result", "subtype": "success", "result": result}).has_failed == failed


def test_a_hook_adds_an_agent_and_a_file_changes_one(project):
    hook = "def pytest_xrepotest_agents():\n    return {'ours': Agent(command=['x'], env={'A': 'b'})}\n"
    project.write("conftest.py", f"from pytest_xrepotest.protocols import Agent\n\n{hook}")
    assert (
        "choose from claude-code, codex, gemini-cli, openrouter, ours"
        in project.run("--xrepotest-model=agent:x").output
    )
    project.write("agents.toml", "[agents.ours]\ncredentials = [{variable = 'THEIRS'}]\n")
    assert "one of THEIRS" in project.run("--xrepotest-model=agent:ours", "--xrepotest-agents=agents.toml").output
    project.write("agents.toml", "[agents.new]\ncomand = ['x']\n")
    assert (
        "agents.toml: new: command: field required"
        in project.run("--xrepotest-model=agent:new", "--xrepotest-agents=agents.toml").output
    )
