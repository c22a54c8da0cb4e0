"""The reward service: the real command, and the same app in a thread with a judge that a test steers."""

import re
import signal
import socket
import subprocess
import sysconfig
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import requests
import uvicorn
from prometheus_client.parser import text_string_to_metric_families

from pytest_xrepotest.service.app import make_app
from pytest_xrepotest.service.messages import TOKEN_VARIABLE, Reply, Result
from pytest_xrepotest.service.monitoring import Monitor
from pytest_xrepotest.service.queue import Queue
from tests.support.project import clean_environment, wait_until

TOKEN = "a-token-for-tests-0123456789"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}


def reply(text, task_id=0):
    return Reply(language="ruby", task_id=task_id, reply=str(text))


class Gate:
    """A judge whose reward is the reply as a number. It holds every answer back until it is opened."""

    def __init__(self, *, is_open=True):
        self.opened, self.seen = threading.Event(), []
        if is_open:
            self.opened.set()

    def __call__(self, given):
        self.seen.append((given, threading.current_thread().name))
        assert self.opened.wait(60)
        return Result(outcome="passed", reward=float(given.reply), reason="")


def metric(url, name, **labels):
    families = text_string_to_metric_families(requests.get(f"{url}/metrics", headers=SIGNED, timeout=60).text)
    samples = (sample for family in families for sample in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


@contextmanager
def in_thread(judge, *, workers=2, capacity=1024):
    monitor = Monitor(judge, print)
    with closing(Queue(monitor.judge, workers, capacity)) as queue, socket.create_server(("127.0.0.1", 0)) as bound:
        server = uvicorn.Server(uvicorn.Config(make_app(queue, monitor, TOKEN), log_level="warning", lifespan="off"))
        thread = threading.Thread(target=server.run, args=[[bound]], daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started, "the server has started")
            yield f"http://127.0.0.1:{bound.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(60)


@contextmanager
def serving(*arguments, cwd=None):
    """Gives the address and the process."""
    command = [Path(sysconfig.get_path("scripts"), "xrepotest"), "serve", "--port=0", *arguments]
    variables = clean_environment(**{TOKEN_VARIABLE: TOKEN})
    with subprocess.Popen(command, cwd=cwd, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"serving .* at (\S+)", said)):
                said += (line := process.stderr.readline())
                assert line, said
            threading.Thread(target=lambda: [print(each, end="") for each in process.stderr], daemon=True).start()
            yield found[1], process
        finally:
            process.send_signal(signal.SIGTERM)
            try:
                process.wait(120)
            finally:
                process.kill()
