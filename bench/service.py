"""The reward service under load.

python -m bench.service throughput [--answers 600]   its answers a second, as a share of `judge_many`'s
python -m bench.service endurance [--answers 20000]  64 clients, with hostile tests; memory and disk along the way
python -m bench.service failover [--answers 2000]    two replicas behind nginx, one of which is killed
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path

from bench.baselines.python import vary
from bench.endurance import MIB, containers_use
from pytest_xrepotest import Judge, Reward, load_tasks
from pytest_xrepotest.service.messages import TOKEN_VARIABLE
from tests.support.project import free_port, wait_until
from tests.support.service import TOKEN, metric, serving

GROUP, CLIENTS, READINGS, ROUNDS = 8, 64, 10, 3
TIMEOUT, MEMORY = 2, 1024
OPTIONS = ("--lang=python", f"--timeout={TIMEOUT}", f"--memory={MEMORY}")
#: Model-written. Each must earn 0, and leave the next answer its reward.
HOSTILE = (
    "while True: pass",
    "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(1000)",
    "kept = [bytearray(50_000_000) for _ in range(1000)]",
    "while True: print('x' * 100_000, file=__import__('sys').__stderr__)",
    "import os, time\n    while True: os.fork() or time.sleep(1000)",
    "file = open('/tmp/fill', 'wb')\n    while True: file.write(bytes(10_000_000))",
    "import os; os.system('chmod -R 0 . /tmp; rm -rf /tmp/* ./*'); assert False",
    "import os; os.kill(-1, 9); os._exit(0)",
    "import os; os.chdir('/tmp')\n    for _ in range(3000): os.mkdir('d'); os.chdir('d')\n    assert False",
    "import subprocess; subprocess.Popen(['sleep', '1000'], start_new_session=True); assert False, 'y' * 1_000_000",
)
HOSTILE_SHARE = 0.01
NGINX = """
daemon off; pid nginx.pid; error_log stderr crit;
events {{}}
http {{
    access_log off;
    upstream judges {{ least_conn; server {}; server {}; }}
    server {{ listen 127.0.0.1:{port}; client_max_body_size 8m; location / {{ proxy_pass http://judges; }} }}
}}
"""


def groups_of(tasks, answers, start=0):
    """As a trainer sends them: several different answers to one task at a time."""
    for first in range(start, start + answers, GROUP):
        task = random.Random(first).choice(tasks)
        yield [(task, vary(task.reference_answer, number)) for number in range(first, first + GROUP)]


def rewards_of(url, pairs):
    tasks, texts = zip(*pairs, strict=True)
    return Reward(service=url)(
        completions=texts, language=["python"] * len(tasks), task_id=[each.task_id for each in tasks]
    )


def true_rewards(tasks):
    with Judge(sandbox="docker") as judge:
        verdicts = judge.judge_many((task, task.reference_answer) for task in tasks)
    assert all(verdict.reward for verdict in verdicts)
    return {task.task_id: verdict.reward for task, verdict in zip(tasks, verdicts, strict=True)}


def throughput(tasks, answers):
    """Without mutation, verdicts are at their cheapest, and the service's own work weighs most."""
    seconds = Counter()
    with (
        Judge(sandbox="docker", timeout=TIMEOUT, memory=MEMORY) as judge,
        serving(*OPTIONS, "--no-mutation") as (url, _),
    ):
        ways = {
            "judge_many": lambda pairs: [verdict.reward for verdict in judge.judge_many(pairs)],
            "service": lambda pairs: rewards_of(url, pairs),
        }
        # The first round warms the sandboxes. The two take turns at going first.
        for number in range(ROUNDS + 1):
            pairs, found = [pair for group in groups_of(tasks, answers, number * answers) for pair in group], []
            for name in sorted(ways, reverse=bool(number % 2)):
                started = time.perf_counter()
                found.append(ways[name](pairs))
                seconds[name] += (time.perf_counter() - started) * bool(number)
            assert found[0] == found[1] and all(found[0])
    for name, spent in seconds.items():
        print(f"{name:10} {ROUNDS * len(pairs) / spent:6.1f} answers a second")
    print(f"ratio {(ratio := seconds['judge_many'] / seconds['service']):.2f}")
    return ratio >= 0.9


def load(url, tasks, answers, hostile_share):
    """Gives a count of the right, wrong and lost rewards after each batch."""
    truth, counts = true_rewards(tasks), Counter()

    def client(numbered):
        number, group = numbered
        chance, pairs, expected = random.Random(-number - 1), [], []
        for at, (task, text) in enumerate(group):
            is_hostile = chance.random() < hostile_share
            pairs.append(
                (task, f"# {number} {at}\ndef test_it():\n    {chance.choice(HOSTILE)}\n" if is_hostile else text)
            )
            expected.append(0 if is_hostile else truth[task.task_id])
        kinds = [
            ("lost" if got is None else "right" if got == wanted else "wrong")
            for got, wanted in zip(rewards_of(url, pairs), expected, strict=True)
        ]
        return Counter(kinds) + Counter(hostile=expected.count(0))

    with ThreadPoolExecutor(CLIENTS) as pool:
        for batch in as_completed([pool.submit(client, each) for each in enumerate(groups_of(tasks, answers))]):
            counts += batch.result()
            yield counts["right"] + counts["wrong"] + counts["lost"], counts


def endurance(tasks, answers):
    with tempfile.TemporaryDirectory() as scratch:
        # All that the service writes on the host lands here.
        os.environ |= {"TMPDIR": scratch, "XREPOTEST_HOME": scratch}
        with serving(*OPTIONS, "--no-mutation", "--queue=256") as (url, process):
            print("answers  own MiB  open files  own disk MiB  containers  their MiB  their disk MiB")
            for done, counts in load(url, tasks, answers, HOSTILE_SHARE):  # noqa: B007
                if done % (answers // READINGS) < GROUP:
                    own, files = (metric(url, f"process_{name}") for name in ("resident_memory_bytes", "open_fds"))
                    written = sum(each.stat().st_size for each in Path(scratch).rglob("*") if each.is_file())
                    containers, memory, disk = containers_use(process.pid)
                    theirs = f"{containers:11} {memory / MIB:10.1f} {disk / MIB:15.1f}"
                    print(f"{done:7} {own / MIB:8.1f} {files:11.0f} {written / MIB:13.1f} {theirs}", flush=True)
            print(dict(counts), f"and {metric(url, 'xrepotest_refusals_total', status='429'):.0f} refusals")
    return counts["right"] == done >= answers


@contextmanager
def nginx(*replicas):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(
            NGINX.format(*(each.removeprefix("http://") for each in replicas), port=port)
        )
        with subprocess.Popen(
            [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"]
        ) as process:
            try:
                wait_until(Path(folder, "nginx.pid").exists, "nginx has started")
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def failover(tasks, answers):
    options, held = (*OPTIONS, "--no-mutation"), 0
    with serving(*options) as (one, killed), serving(*options) as (two, _), nginx(one, two) as url:
        for done, counts in load(url, tasks, answers, 0):  # noqa: B007
            if not held and done > answers // 3 and (held := metric(one, "xrepotest_queued_answers")):
                killed.kill()
    print(dict(counts), f"after a replica was killed with {held:.0f} answers in its queue")
    return held and counts["right"] == done >= answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    measures = {"throughput": (throughput, 600), "endurance": (endurance, 20_000), "failover": (failover, 2000)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--answers", type=int)
    arguments = parser.parse_args()
    os.environ[TOKEN_VARIABLE] = TOKEN
    measure, usual = measures[arguments.measure]
    sys.exit(not measure(load_tasks(lang="python"), arguments.answers or usual))


if __name__ == "__main__":
    main()
