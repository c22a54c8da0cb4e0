"""An example of a user's hooks. Try `pytest --xrepotest-model=reference --xrepotest-mode=edge_cases --lang=go`."""

from pytest_xrepotest import Prompt


def pytest_xrepotest_prompt_modes():
    return {"edge_cases": ask_for_edge_cases}


def ask_for_edge_cases(task, standard, language):
    request = f"Before you write the {language.title} code, list the edge cases of {task.function_name}. Test each."
    return Prompt(system=standard.system, user=f"{standard.user}\n\n{request}")
