"""Runs XRepoTest's commands one after another in one container of our image, with the same dependencies."""

import importlib
import shlex
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from bench.native.checkout import layer_of
from pytest_xrepotest import Task
from pytest_xrepotest.protocols import DEPENDENCIES, Language
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from pytest_xrepotest.store.archives import pack_files, pack_folder
from tests.support.rebuilding import environments

#: A task, the files to write into its repository, and the commands to run there.
Step = tuple[Task, dict[str, str], str]
_AS_INSTALLED = f"""set -e
cd {{folder}}
[ ! -f {DEPENDENCIES}/added.tar ] || tar -xmf {DEPENDENCIES}/added.tar
rm -rf {{root}} && mkdir -p "$(dirname {{root}})" && ln -s {{folder}} {{root}}
[ -z "$XREPOTEST_CARGO_MANIFESTS" ] || tar -xmPf "$XREPOTEST_CARGO_MANIFESTS"
"""


class Baseline:
    def __init__(self, language: str, tasks: Sequence[Task]) -> None:
        self.commands = importlib.import_module(f"bench.baselines.{language}")
        self._client = connect(patience=7200)
        image, self._installed_at = self._image(Registry([]).language(language), tasks)
        started = time.perf_counter()
        # Volumes, like our own build folders, so that a slow storage driver does not count against it.
        self.container = self._client.create_container(
            image,
            ["sleep", "14400"],
            volumes=["/repos", "/steps", "/baseline", "/root", "/tmp"],
            environment={"HOME": "/root"},
            host_config=self._client.create_host_config(network_mode="none", auto_remove=True),
        )["Id"]
        self._client.start(self.container)
        self.seconds_to_start = time.perf_counter() - started
        self._tasks = tasks
        self._helpers = Path(__file__).with_name("baselines") / language

    def __enter__(self) -> "Baseline":
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._fill()
            on_failure.pop_all()
        return self

    def _fill(self) -> None:
        if self._helpers.is_dir():
            self._client.put_archive(self.container, "/baseline", pack_folder(self._helpers))
        for task in {task.repository: task for task in self._tasks}.values():
            self.shell(f"mkdir {_folder(task)}")
            self._client.put_archive(self.container, f"/repos/{task.repository}", pack_folder(task.repository_folder))
            if self._installed_at:
                self.shell(_AS_INSTALLED.format(folder=_folder(task), root=shlex.quote(self._installed_at)))
            self.time([(task, {}, self.commands.prepare(task))])

    def __exit__(self, *_exception: object) -> None:
        self._client.remove_container(self.container, force=True, v=True)

    def _image(self, language: Language, tasks: Sequence[Task]) -> tuple[str, str]:
        """Tasks of a single repository get its layer. That comes with the path at which it was installed."""
        if len({task.repository for task in tasks}) != 1:
            return Images(self._client, print).ensure(language.name, language.recipe).id, ""
        with environments() as pool:
            return layer_of(pool, language, tasks[0])

    def restart(self) -> None:
        """Its files stay, and the storage driver forgets what it has read of the image, as in a new container."""
        self._client.restart(self.container, timeout=0)

    def time(self, steps: Iterable[Step]) -> float:
        """The seconds that the steps take together. Each must succeed."""
        self.stage(steps)
        return self.run_staged()

    def stage(self, steps: Iterable[Step]) -> None:
        files, lines = {}, []
        for number, (task, written, commands) in enumerate(steps):
            files |= {f"{number}/{path}": content.encode() for path, content in written.items()}
            copy = f"cp -r /steps/{number}/. . && " if written else ""
            lines.append(f"(cd {_folder(task)} && {copy}({commands})) >/tmp/log 2>&1 || {{ cat /tmp/log; exit 1; }}")
        self.shell("rm -rf /steps/*")
        self._client.put_archive(self.container, "/steps", pack_files({**files, "all": "\n".join(lines).encode()}))

    def run_staged(self) -> float:
        started = time.perf_counter()
        self.shell("sh /steps/all")
        return time.perf_counter() - started

    def shell(self, script: str) -> str:
        run = self._client.exec_create(self.container, ["sh", "-c", script])["Id"]
        output = self._client.exec_start(run).decode(errors="replace")
        if self._client.exec_inspect(run)["ExitCode"]:
            sys.exit(f"a step of the baseline failed:\n{output[-3000:]}")
        return output


def _folder(task: Task) -> str:
    return shlex.quote(f"/repos/{task.repository}")
