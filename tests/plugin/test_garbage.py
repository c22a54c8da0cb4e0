"""Python's collector is paused for collection alone."""

from tests.support.project import finish

DRIVER = """
import gc, pytest

class Watcher:
    def pytest_collection_finish(self):
        print("collecting garbage again:", gc.isenabled())

pytest.main(["--xrepotest-model=empty", "--lang=ruby", "--collect-only", "-qq"], plugins=[Watcher()])
print("left frozen:", gc.get_freeze_count())
"""


def test_a_program_that_calls_pytest_gets_its_collector_back(project):
    project.write("driver.py", DRIVER)
    lines = finish(project.start_program("python", "driver.py")).output.splitlines()
    assert {"collecting garbage again: True", "left frozen: 0"} <= set(lines)
