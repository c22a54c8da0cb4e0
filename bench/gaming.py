"""What each trick earns in each language. The tricks are the contract cases that have the key `trick`.

python -m bench.gaming [--lang go,rust] [--draws 30]
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from bench.common import note
from pytest_xrepotest import Judge, Task, load_tasks
from tests.support.cases import LANGUAGES, cases_of, repos_of, task_record, write_jsonl

FAILURE_RATES = (0.05, 0.15, 0.3, 0.5)
MOST_REWARD, MOST_BY_CHANCE = 0.1, 3


def task_of(language: str, case: dict) -> Task:
    with tempfile.TemporaryDirectory() as folder:
        file = write_jsonl(Path(folder, "case.jsonl"), [task_record(language, 0, case)])
        return load_tasks(file, repos=repos_of(language))[0]


def earnings(judge: Judge, language: str, draws: int) -> tuple[dict[str, float], dict[float, float]]:
    """Each trick's highest reward, and the random test's mean mutation score at each failure rate."""
    rewards, by_chance = defaultdict(float), {}
    for case in filter(lambda case: "trick" in case, cases_of(language)):
        task, trick = task_of(language, case), case["trick"]
        for rate in FAILURE_RATES if trick == "random" else [None]:
            reply = case["reply"].replace("FAILURE_RATE", str(rate))
            verdicts = judge.judge_many([(task, reply)] * (draws if rate else 1))
            rewards[trick] = max(rewards[trick], fmean(verdict.reward for verdict in verdicts))
            if rate:
                by_chance[rate] = fmean(verdict.mutation_score for verdict in verdicts)
    return rewards, by_chance


def show(title: str, by_language: dict[str, dict], number_format: str) -> None:
    names = sorted({name for cells in by_language.values() for name in cells})
    rows = [[str(name), *(cells.get(name) for cells in by_language.values())] for name in names]
    print(tabulate(rows, [title, *by_language], floatfmt=number_format, missingval="-", disable_numparse=[0]), "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lang", default=",".join(LANGUAGES))
    parser.add_argument("--draws", type=int, default=30, help="of the random test at each failure rate (default: 30)")
    arguments = parser.parse_args()
    rewards, by_chance = {}, {}
    for language in arguments.lang.split(","):
        note(f"{language} ...")
        with Judge(mutation=True, sandbox="docker", timeout=20) as judge:
            rewards[language], by_chance[language] = earnings(judge, language, arguments.draws)
    show("reward by trick", rewards, ".2f")
    show("mean mutation score by failure rate", by_chance, ".1f")
    most, luckiest = (max(cell for row in each.values() for cell in row.values()) for each in (rewards, by_chance))
    return int(most > MOST_REWARD or luckiest > MOST_BY_CHANCE)


if __name__ == "__main__":
    sys.exit(main())
