"""Python's collector is paused for collection alone, and only in a run that holds nothing of the user's."""

from tests.support.project import finish

DRIVER = """
import gc, pytest

class Watcher:
    def pytest_collection_finish(self):
        print("collecting garbage again:", gc.isenabled(), "with objects frozen:", gc.get_freeze_count() > 0)

pytest.main(["--xrepotest-model=empty", "--lang=ruby", "--collect-only", "-qq"], plugins=[Watcher()])
print("left frozen:", gc.get_freeze_count())
"""
CYCLE = """
import gc, weakref

class Node:
    pass

node = Node()
node.itself, alive = node, weakref.ref(node)

def pytest_collection_modifyitems():
    print("enabled:", gc.isenabled())

def pytest_collection_finish():
    del globals()["node"]
    gc.collect()
    print("freed:", alive() is None)
"""
LISTING = ("--xrepotest-model=empty", "--collect-only", "-qq")


def test_a_program_that_calls_pytest_gets_its_collector_back(project):
    project.write("driver.py", DRIVER)
    lines = finish(project.start_program("python", "driver.py")).output.splitlines()
    assert {"collecting garbage again: True with objects frozen: True", "left frozen: 0"} <= set(lines)


def test_a_conftests_objects_are_collected_as_usual(project):
    project.write("conftest.py", CYCLE)
    assert {"enabled: True", "freed: True"} <= set(project.run(*LISTING).output.splitlines())


def test_a_test_modules_objects_are_collected_as_usual(project):
    project.write("test_own.py", f"{CYCLE}\npytest_plugins = [__name__]\ndef test_own(): pass")
    assert {"enabled: True", "freed: True"} <= set(project.run(*LISTING, "test_own.py").output.splitlines())
