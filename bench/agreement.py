"""Checks the fast mutation path against a fresh build and run, for every mutant of every starter task.

python -m bench.agreement [--lang go,rust] [--task ID]
"""

import argparse
import sys

from pytest_xrepotest import Judge, load_tasks
from tests.support.rebuilding import disagreements, environments, mutants_of_task


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lang", default="")
    parser.add_argument("--task", type=int, action="append")
    arguments = parser.parse_args()
    total = wrong = tasks = with_three = 0
    with Judge(mutation=True, sandbox="docker") as judge, environments() as pool:
        for task in load_tasks(lang=arguments.lang):
            if arguments.task and task.task_id not in arguments.task:
                continue
            mutants = mutants_of_task(task)
            verdict = judge.judge(task, task.reference_answer or "")
            found = disagreements(pool, task, verdict, mutants)
            tasks, with_three = tasks + 1, with_three + (len(verdict.mutation.mutants) >= 3)
            total, wrong = total + len(mutants), wrong + len(found)
            print(f"{task.language}-{task.task_id}: {len(mutants)} mutants, {len(found)} disagree", flush=True)
            for each in found:
                print("   ", *each)
    print(f"{total - wrong} of {total} mutants agree; {with_three} of {tasks} tasks have 3 or more that build")
    return 1 if wrong or with_three < 0.9 * tasks else 0


if __name__ == "__main__":
    sys.exit(main())
