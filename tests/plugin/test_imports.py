"""pytest rewrites the assertions of the user's modules, and leaves ours to their installed bytecode."""

CONFTEST = """
import sys

def pytest_collection_finish():
    names = ("pytest_xrepotest.run.plan", "pytest_xrepotest.benchmarks.unit.benchmark", "conftest")
    print("rewritten:", [name for name in names if "@pytest_ar" in vars(sys.modules[name])])
"""


def test_the_modules_of_a_run_are_not_rewritten(project):
    project.write("conftest.py", CONFTEST)
    output = project.run("--xrepotest-model=empty", "--collect-only", "-qq").output
    assert "rewritten: ['conftest']" in output.splitlines()
