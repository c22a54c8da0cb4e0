"""An agent as a model. Each answer is one session in a container of its own."""

import shlex
import threading
import time
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Literal

from pytest_xrepotest.errors import EndpointError, UsageError
from pytest_xrepotest.models.agents.launch import PROMPT_FILE, Launch
from pytest_xrepotest.models.agents.transcript import Transcript
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.prompts.rendering import render, source_of
from pytest_xrepotest.protocols import STDOUT, Agent, Process
from pytest_xrepotest.records import AgentSession, Answer, Prompt, Task
from pytest_xrepotest.sandbox.docker.container import HOME
from pytest_xrepotest.sandbox.docker.gateway import AGENT_FOLDER, Gateway
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.tasks.selection import Selection

if TYPE_CHECKING:
    from pytest_xrepotest.benchmarks.base import Benchmark

_Ending = Literal["completed", "timeout", "max_turns", "crashed"]
_LIMITS = {"timeout": "out_of_time", "max_turns": "out_of_turns"}


class AgentModel(ModelBase):
    cacheable = True
    reads_only_its_prompt = False

    def __init__(self, settings: Settings, agents: Mapping[str, Agent], benchmark: "Benchmark") -> None:
        if benchmark.agent_template is None:
            raise UsageError(f"an agent cannot take the {settings.benchmark} benchmark")
        self._name, _, model = settings.model.removeprefix("agent:").partition(":")
        if self._name not in agents:
            raise UsageError(f"unknown agent {self._name!r}; choose from {', '.join(sorted(agents))}")
        self._settings, self._agent = settings, agents[self._name]
        self._benchmark, self._template = benchmark, benchmark.agent_template
        self._launch = Launch(self._name, self._agent, model, settings, HOME)
        self._gateway: Gateway | None = None
        self.description = f"an agent that can reach {', '.join(self._launch.hosts) or 'nothing'}"
        self.identity = {
            "model": settings.model,
            "agent": digest(self._agent.model_dump(exclude={"output"}), source_of(self._template))[:16],
            "endpoint": settings.api_base,
            "sampling": settings.model_dump(include={"reasoning_effort", "agent_timeout", "agent_turns"}),
            **benchmark.agent_identity(),
        }

    def open(self, selection: Selection) -> None:
        self._resources = selection.resources

    def check(self, task: Task) -> None:
        """Nothing is installed or started until an answer is missing from the cache."""
        if self._gateway:
            return
        self._gateway = self._resources.provider().gateway(
            self._agent.packages, self._agent.install, self._launch.hosts, self._settings.agent_network
        )
        self._environments = self._resources.environments()

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        if self._gateway is None:
            raise UsageError("an agent needs the tasks' repositories; use `xrepotest run` or pytest")
        language = self._resources.language_for(self._benchmark.toolchains(task)[0])
        with self._gateway.network() as network, self._environments.bare(language, task, network) as sandbox:
            workspace = self._benchmark.workspace(sandbox, language, task, self._resources.repositories)
            asked = render(self._template, prompt=prompt, repo=sandbox.paths.repo, workspace=workspace)
            sandbox.unpack(pack_files({**self._launch.files, PROMPT_FILE: asked.encode()}, mode=0o600), HOME)
            launch = f"exec {shlex.join(self._launch.command)} <~/{PROMPT_FILE}"
            line = f'export PATH="{AGENT_FOLDER}/bin:$PATH"\n{workspace.setup}{launch}'
            transcript, started = Transcript(self._agent.output), time.monotonic()
            with closing(sandbox.start(line, env={**network.variables, **self._launch.variables})) as process:
                ending, status = self._follow(process, transcript)
            seconds = round(time.monotonic() - started, 2)
            # Any build ends all of the builder's processes, so nothing can still write.
            sandbox.build("true")
            delivered = workspace.delivery(self._launch.secrets.in_reply)
        said, errors = map(self._launch.secrets.in_reply, (transcript.text, transcript.errors.decode(errors="replace")))
        if ending == "crashed":
            cause = " ".join(f"{said[-700:]} {errors[-500:]}".split())
            error = EndpointError(f"the agent {self._name} exited with status {status}: {cause or 'no output'}")
            error.usage = transcript.usage
            raise error
        session = AgentSession(
            ending=ending, status=status, seconds=seconds, turns=transcript.turns, transcript=said, errors=errors
        )
        return delivered.model_copy(
            update={"limit": _LIMITS.get(ending), "usage": transcript.usage, "session": session}
        )

    def close(self) -> None:
        if self._gateway:
            self._environments.close()
            self._gateway.close()

    def _follow(self, process: Process, transcript: Transcript) -> tuple[_Ending, int | None]:
        overdue = threading.Event()

        def cut_off() -> None:
            overdue.set()
            process.close()

        timer = threading.Timer(self._settings.agent_timeout, cut_off)
        timer.daemon = True
        timer.start()
        try:
            for stream, chunk in process.output():
                (transcript.add if stream == STDOUT else transcript.add_errors)(chunk)
                if (transcript.turns or 0) > self._settings.agent_turns:
                    return "max_turns", None
        finally:
            timer.cancel()
        if overdue.is_set():
            # One that never got a reply was kept waiting by its provider, which is no verdict on it.
            return "crashed" if transcript.turns == 0 else "timeout", None
        status = process.status()
        if transcript.is_out_of_turns:
            return "max_turns", status
        return "crashed" if status or transcript.has_failed else "completed", status
