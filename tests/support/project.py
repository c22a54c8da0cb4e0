"""A user's folder with a small Ruby repository and its tasks, in which to run the real `pytest` command."""

import base64
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sysconfig
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tests.support.cases import read_jsonl, write_jsonl

NEVER_CALLS = '```ruby\nRSpec.describe("nothing") { it { expect(1).to eq(1) } }\n```'


def function_source(number):
    return f"def self.add_{number}(value)\n    return 0 if value.negative?\n\n    value + {number}\n  end"


def task_record(number):
    return {
        "task_id": number,
        "function_name": f"add_{number}",
        "file_path": "sums/lib/sums.rb",
        "focal_code": function_source(number),
        "language": "ruby",
    }


def spec(number, *, expected=None, before=""):
    expected = number + 1 if expected is None else expected
    example = f"{before}\n    expect(Sums.add_{number}(1)).to eq({expected})"
    return f'```ruby\nrequire "sums"\n\nRSpec.describe Sums do\n  it "adds" do\n    {example}\n  end\nend\n```'


def task_number(request):
    return int(re.search(r"add_(\d+)", request.prompt)[1])


def round_of(request):
    found = re.search(r"This is attempt (\d+)", request.prompt)
    return int(found[1]) if found else 1


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**variables):
    """No test may spend a developer's own keys."""
    private = ("OPENAI_", "ANTHROPIC_", "CLAUDE", "CODEX_", "GEMINI_", "GOOGLE_", "OPENROUTER_", "PYTEST_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(private)}
    return {**inherited, "COLUMNS": "200", **variables}


@dataclass
class Ended:
    status: int
    output: str


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.environment = clean_environment()
        self.write_tasks(3)

    def write_tasks(self, count):
        methods = "\n\n".join(f"  {function_source(number)}" for number in range(count))
        self.write("repos/sums/lib/sums.rb", f"module Sums\n{methods}\nend\n")
        self.write(
            "repos/sums/sums.gemspec", 'Gem::Specification.new("sums", "1.0") { |spec| spec.summary = "Sums" }\n'
        )
        write_jsonl(self.folder / "tasks.jsonl", map(task_record, range(count)))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def replay(self, *replies):
        rows = ({"task_id": number, "response": reply} for number, reply in enumerate(replies))
        write_jsonl(self.folder / "answers.jsonl", rows)
        return "--xrepotest-model=replay:answers.jsonl"

    def start(self, *arguments, bare=False):
        usual = ["--xrepotest-tasks=tasks.jsonl", "--xrepotest-repos=repos", "--xrepotest-cache=cache"]
        # Most tests are about something else, and `--xrepotest-mutation` overrides this.
        usual.append("--override-ini=xrepotest_mutation=false")
        return self.start_program("pytest", "-p", "no:hypothesispytest", *([] if bare else usual), *arguments)

    def start_program(self, name, *arguments):
        return subprocess.Popen(
            [Path(sysconfig.get_path("scripts"), name), *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell's background job ignores Ctrl-C, and its children would too.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *arguments, bare=False):
        return finish(self.start(*arguments, bare=bare))

    def command(self, line, status=0, executable="xrepotest"):
        """Run a line of the real command, check its exit status, and return its output."""
        ended = finish(self.start_program(executable, *shlex.split(line)))
        assert (ended.status, "Traceback" in ended.output) == (status, False)
        return ended.output

    def result_file(self, name, out="data"):
        (path,) = (self.folder / out / "results").rglob(name)
        return path

    def summary(self, out="data"):
        return json.loads(self.result_file("summary.json", out).read_text())

    def rows(self, out="data"):
        return read_jsonl(self.result_file("detailed_results.jsonl", out))

    def outcomes(self, out="data"):
        return {row["task_id"]: row["outcomes"][0] for row in self.rows(out)}

    def report(self, name="report.html"):
        """The data that the page shows, as JSON."""
        packed = re.findall(r">([\w+/=]{20,})</script>", (self.folder / name).read_text())
        return "".join(zlib.decompress(base64.b64decode(each)).decode() for each in packed)

    def junit(self, name="junit.xml"):
        """Each case's name, with its properties and its children by tag."""
        cases = list(ElementTree.parse(self.folder / name).iter("testcase"))
        assert len({case.get("name") for case in cases}) == len(cases)
        return {
            case.get("name"): {
                **{each.get("name"): each.get("value") for each in case.iter("property")},
                **{child.tag: child.text for child in case if child.tag != "properties"},
            }
            for case in cases
        }


def finish(process):
    try:
        output, _ = process.communicate(timeout=1200)
    finally:
        process.kill()
    # Shown by pytest when the test fails.
    print(output)
    return Ended(process.returncode, output)
