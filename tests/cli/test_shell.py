import os
import pty
import subprocess
import sysconfig
from pathlib import Path

import pytest

from pytest_xrepotest.cli import main
from tests.support.cases import LANGUAGES, write_jsonl
from tests.support.shops import ANSWERS, copy_shop, total_task

pytestmark = pytest.mark.docker
SHELL = (Path(sysconfig.get_path("scripts"), "xrepotest"), "shell", "--tasks=tasks.jsonl")


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.exhaustive("go", "rust", "julia")
def test_the_answer_is_in_place_and_runs_with_the_languages_own_tool(tmp_path, language):
    task = total_task(tmp_path, copy_shop(language, tmp_path))
    (tmp_path / "reply.md").write_text(f"Here:\n\n```{language}\n{ANSWERS[language]}\n```\n")
    typed = "run-answer; echo first=$?; sed -i s/119/118/ $(grep -rlI 119 .); run-answer || echo second=failed; exit 7"
    command = [*SHELL, str(task.task_id), "--answer=reply.md"]
    done = subprocess.run(command, cwd=tmp_path, input=typed, text=True, capture_output=True, check=False)
    assert ("first=0" in done.stdout, "second=failed" in done.stdout, done.returncode) == (True, True, 7), done


def test_python_sees_an_edit_that_keeps_the_files_size_and_time(tmp_path):
    task = total_task(tmp_path, copy_shop("python", tmp_path))
    (tmp_path / "reply.md").write_text(ANSWERS["python"])
    stamp = "touch -d 2020-01-01 tests/test_answer.py"
    typed = f"{stamp}; run-answer || exit 9; sed -i s/119/118/ tests/test_answer.py; {stamp}; run-answer"
    command = [*SHELL, str(task.task_id), "--answer=reply.md"]
    done = subprocess.run(command, cwd=tmp_path, input=typed, text=True, capture_output=True, check=False)
    assert done.returncode == pytest.ExitCode.TESTS_FAILED, done.stdout


def test_a_terminal_gets_an_interactive_shell_with_a_replayed_answer(tmp_path):
    task = total_task(tmp_path, copy_shop("ruby", tmp_path))
    write_jsonl(tmp_path / "answers.jsonl", [{"task_id": task.task_id, "response": ["first", ANSWERS["ruby"]]}])
    ours, theirs = pty.openpty()
    command = [*SHELL, "total", "--answer=replay:answers.jsonl", "--sample=2"]
    shell = subprocess.Popen(command, cwd=tmp_path, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, b"test -t 0 && grep -c 'eq(119)' spec/answer_spec.rb | sed s/^/found=/; exit 3\n")
    seen = b""
    while b"found=1" not in seen:
        seen += os.read(ours, 4096)
    assert shell.wait(60) == 3
    os.close(ours)


@pytest.mark.parametrize(("task", "message"), [("3", "can mean go-3-"), ("nothing", "has no task 'nothing'")])
def test_a_task_must_be_named_clearly(capsys, task, message):
    assert main(["shell", task]) == 2
    assert message in capsys.readouterr().err
