"""Whether model calls overlap judging, and what a fully cached rerun costs.

python -m bench.pipeline [--lang go,rust]
"""

import argparse
import tempfile
import time
from pathlib import Path

from bench.common import timed_pytest
from pytest_xrepotest import build_prompt, load_tasks
from tests.support.endpoint import Endpoint
from tests.support.engine import Relay

TASKS, REPLY_SECONDS = 100, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lang", default="")
    arguments = parser.parse_args()
    answers = {build_prompt(task).user: task.reference_answer for task in load_tasks(lang=arguments.lang)}
    endpoint, relay = Endpoint(), Relay()
    usual = ("-n2", "--xrepotest-no-mutation", f"--lang={arguments.lang}", f"--xrepotest-limit={TASKS}")
    served = (*usual, "--xrepotest-model=slow", f"--xrepotest-api-base={endpoint.url}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        judging = timed_pytest(folder, *usual, "--xrepotest-model=reference", "--xrepotest-cache=off")
        endpoint.respond = lambda request: time.sleep(REPLY_SECONDS) or "There is nothing to judge."
        generating = timed_pytest(folder, *served, "--xrepotest-cache=off", expect=1)
        endpoint.respond = lambda request: time.sleep(REPLY_SECONDS) or reply(answers[request.prompt])
        both = timed_pytest(folder, *served, "--xrepotest-cache=cache")
        calls = len(endpoint.requests)
        cached = timed_pytest(folder, *served, "--xrepotest-cache=cache", DOCKER_HOST=relay.url)
    print(f"judging alone {judging:.1f} s, generating alone {generating:.1f} s, both {both:.1f} s")
    print(f"both, against the slower alone: {both / max(judging, generating):.2f}x")
    print(f"cached rerun: {cached:.1f} s, {cached / both:.3f} of the first run")
    print(f"cached rerun: {relay.containers_created} containers, {len(endpoint.requests) - calls} calls")


def reply(code: str) -> str:
    return f"```\n{code}\n```"


if __name__ == "__main__":
    main()
