"""The reward functions, called as TRL and verl call them, and the data set that both read."""

import asyncio
import inspect
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pytest_xrepotest import Reward, UsageError, api, build_prompt, compute_score, load_tasks
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.training import verl
from tests.support import stand_in
from tests.support.cases import read_jsonl
from tests.support.project import spec
from tests.support.service import Gate, in_thread

GOOD, BAD = spec(1), spec(1, expected=0)


@pytest.fixture
def judged(project, monkeypatch):
    """The code of each test that was run, in memory."""
    seen, registry = [], Registry()

    def note(code):
        seen.extend(filter(None, [code]))
        if "break_the_image" in code:
            raise HarnessError("the image broke")

    registry._languages["ruby"] = stand_in.Arithmetic()
    monkeypatch.setattr(api, "_registry", lambda: registry)
    monkeypatch.setattr(providers, "choose", stand_in.choose)
    monkeypatch.setattr(stand_in.ArithmeticRunner, "before", staticmethod(note))
    monkeypatch.setattr(verl, "_rewards", {})
    monkeypatch.chdir(project.folder)
    return seen


@pytest.fixture
def reward(judged):
    with Reward(tasks="tasks.jsonl", repos="repos", mutation=False) as made:
        yield made


def batch(*completions):
    return {
        "completions": list(completions),
        "language": ["ruby"] * len(completions),
        "task_id": ["1"] * len(completions),
    }


def test_each_completion_gets_its_reward_and_a_harness_error_none(reward, capsys):
    logged, others = {}, {"prompts": [], "completion_ids": [], "trainer_state": None, "log_extra": print}
    completions = batch(GOOD, BAD, spec(1, before="break_the_image"), "")
    assert reward(**completions, **others, log_metric=logged.__setitem__) == [0.05, 0, None, 0]
    assert logged == {"xrepotest/passed": 0.25, "xrepotest/harness_error": 0.25}
    assert "1 of 4 completions have no reward: the image broke" in capsys.readouterr().err
    assert reward(**batch()) == []


def test_of_messages_only_the_models_last_words_count(reward):
    def said(content, **more):
        return {"role": "assistant", "content": content, **more}

    completions = {
        0.05: [
            [said(GOOD)],
            [said(BAD), said(GOOD), {"role": "tool", "content": BAD}],
            [said([{"type": "text", "text": GOOD}])],
        ],
        0: [
            [said(None, reasoning_content=GOOD)],
            [said([{"type": "reasoning", "text": GOOD}])],
            [],
            f"<think>{GOOD}</think>",
        ],
    }
    for expected, forms in completions.items():
        assert reward(**batch(*forms)) == [expected] * len(forms)


def test_the_same_code_runs_once_however_its_task_is_written(reward, judged):
    assert reward(**batch(GOOD, GOOD)) == [0.05] * 2
    ids = [1, " 1", 1.0, np.int64(1)]
    assert reward(completions=[f"Here:\n{GOOD}"] * 4, language=np.array(["Ruby"] * 4), task_id=ids) == [0.05] * 4
    assert len(judged) == 1


def test_a_used_one_can_be_pickled_and_awaited_in_another_folder(reward, monkeypatch):
    reward(**batch(GOOD))
    monkeypatch.chdir("/")
    copy = pickle.loads(pickle.dumps(reward.acall))
    assert inspect.iscoroutinefunction(copy)
    assert asyncio.run(copy(**batch(GOOD, BAD))) == [0.05, 0]


def test_mutants_are_run_unless_that_is_turned_off(judged):
    with Reward(tasks="tasks.jsonl", repos="repos") as reward:
        assert reward(**batch(GOOD))[0] > 0.05


def test_a_fault_in_the_set_up_is_raised_and_is_no_batch_of_nones(reward, project):
    project.write("repos/sums/xrepotest.toml", "[")
    with pytest.raises(UsageError, match="not valid TOML"):
        reward(**batch(GOOD))


def test_a_pickle_holds_no_token(token):
    with in_thread(Gate()) as url:
        stored = pickle.dumps(Reward(service=url))
        assert (token.encode() in stored, pickle.loads(stored)(**batch("0.5"))) == (False, [0.5])


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda _: Reward(), "either tasks"),
        (lambda _: Reward(tasks="absent.jsonl"), "does not exist"),
        (lambda _: Reward(tasks="tasks.jsonl", repos="repos", timout=1), "timout"),
        (lambda _: Reward(tasks="tasks.jsonl", repos="repos", workers=0), "workers"),
        (lambda _: Reward(service="http://127.0.0.1:1", timeout=1), "give timeout to `xrepotest serve`"),
        (lambda reward: reward(completions=[GOOD]), "columns language and task_id"),
        (lambda reward: reward(**batch(GOOD) | {"language": "ruby"}), "language must be a list"),
        (lambda reward: reward(**batch(GOOD) | {"task_id": [1, 2]}), "task_id must be a list"),
        (lambda reward: reward(**batch(GOOD) | {"task_id": [None]}), "task_id is missing"),
        (lambda reward: reward(**batch(GOOD) | {"task_id": [9]}), "no 'ruby' task with the id 9"),
        (lambda reward: reward(**batch([1, 2])), "text or a list of messages"),
        (lambda _: compute_score("", GOOD, "1", tasks="tasks.jsonl", repos="repos"), "LANGUAGE/ID"),
    ],
)
def test_a_mistake_is_named(reward, call, named):
    with pytest.raises(UsageError, match=named):
        call(reward)


def test_verl_always_gets_the_same_keys(judged):
    options = {"tasks": "tasks.jsonl", "repos": "repos", "mutation": False, "reward_router_address": "elsewhere"}
    loaded = runpy.run_path(verl.__file__)["compute_score"]

    def score(text):
        return loaded(data_source="xrepotest", solution_str=text, ground_truth="ruby/1", extra_info={}, **options)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(score, [GOOD, BAD, spec(1, before="break_the_image")])) == [
            {"score": 0.05, "passed": 1, "harness_error": 0},
            {"score": 0, "passed": 0, "harness_error": 0},
            {"score": 0, "passed": 0, "harness_error": 1},
        ]


@pytest.mark.docker
def test_the_data_set_has_a_runs_prompts_and_leads_back_to_its_tasks(project, own_home):
    options = "dataset tasks.jsonl --repos repos --mode file_context"
    assert "must not replace" in project.command(f"{options} -o tasks.jsonl", 2)
    assert "must end with .jsonl" in project.command(f"{options} -o train.parquet", 2)
    project.command(f"{options} -o train.jsonl")
    rows, places = read_jsonl(project.folder / "train.jsonl"), {"repos": project.folder / "repos"}
    prompt = build_prompt(load_tasks(project.folder / "tasks.jsonl", **places)[1], "file_context")
    assert rows[1]["prompt"] == [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    with Reward(tasks=project.folder / "tasks.jsonl", **places) as reward:
        first, second, third = reward(completions=[GOOD] * 3, **columns)
    assert (first, third, second > 0.05) == (0, 0, True)
    truth = rows[1]["reward_model"]["ground_truth"]
    assert compute_score("", GOOD, truth, tasks=project.folder / "tasks.jsonl", **places)["score"] == second
    verl._rewards.popitem()[1].close()
