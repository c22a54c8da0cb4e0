"""Whether the mutants that gain credits to a repository's own tests are those that its whole suite kills natively.

python -m bench.gain tasks.jsonl 'go test ./...'
"""

import argparse
import sys

from pytest_xrepotest import Judge, load_tasks
from pytest_xrepotest.registry import Registry
from tests.support.rebuilding import environments, mutants_of_task


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks")
    parser.add_argument("command", help="runs the suite at the top of the repository")
    parser.add_argument("--timeout", type=float, default=30)
    arguments, agreed, total = parser.parse_args(), 0, 0
    with Judge(gain=True) as judge, environments() as pool:
        for task in load_tasks(arguments.tasks):
            gain, language = judge.judge(task, "").gain, Registry([]).language(task.language)
            if gain.fault:
                sys.exit(gain.fault)
            kills = {each.id: each.fate.is_kill for each in gain.own_mutation.mutants}
            with pool.whole(language, task) as (sandbox, _):
                command = f"{language.shell_setup}\n{arguments.command}"
                if not (plain := sandbox.run(command, timeout=arguments.timeout)).ok:
                    sys.exit(f"the suite fails without a mutant:\n{plain.output}")
                for mutant in (each for each in mutants_of_task(task) if each.id in kills):
                    sandbox.write({f"{sandbox.paths.repo}/{task.path_in_repository}": mutant.focal.source})
                    is_same = kills[mutant.id] != sandbox.run(command, timeout=arguments.timeout).ok
                    agreed, total = agreed + is_same, total + 1
                    if not is_same:
                        print(f"differs: {task.function_name}, line {mutant.line}, {mutant.edit.operator}")
    print(f"{agreed} of {total} mutants agree")
    sys.exit(agreed != total)


if __name__ == "__main__":
    main()
