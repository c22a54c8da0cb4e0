"""What the plugin assumes of the parts of pytest and xdist that are not public. An upgrade fails here first.

Each test runs plain pytest, with a conftest that does as the plugin does.
"""

from xml.etree import ElementTree

import pytest

from tests.support.project import finish

ONE_WORKER = ("--tx=popen", "--dist=load")


@pytest.fixture
def run(project):
    def run(conftest, tests, *arguments):
        project.write("conftest.py", f"import pytest\n{conftest}")
        project.write("test_plain.py", f"import os\n{tests}")
        return finish(project.start("-q", "test_plain.py", *arguments, bare=True)).output

    return run


def test_a_module_gets_its_code_from_getobj(run):
    conftest = """
import types

class Made(pytest.Module):
    def _getobj(self):
        module = types.ModuleType("made")
        module.test_made = lambda: None
        return module

def pytest_pycollect_makemodule(module_path, parent):
    return Made.from_parent(parent, path=module_path)
"""
    assert "test_plain.py::test_made" in run(conftest, "", "--collect-only")


def test_the_terminal_prints_its_failures_from_stats(run):
    conftest = """
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    print({name: len(reports) for name, reports in terminalreporter.stats.items()}, terminalreporter.no_summary)
    terminalreporter.stats["failed"].pop()
    return (yield)
"""
    output = run(conftest, "def test_a(): raise ValueError('shown')\ndef test_b(): raise ValueError('hidden')")
    assert "{'': 4, 'failed': 2} False" in output
    assert ("ValueError: shown" in output, "hidden" in output) == (True, False)


def test_the_junit_writer_keeps_a_finished_case_as_a_function_that_can_be_replaced(run, project):
    conftest = """
from xml.etree import ElementTree
from pytest_xrepotest.plugin.junit import junit_writer

@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session):
    writer = junit_writer(session.config)
    (case,) = writer.node_reporters_ordered
    print("holds", list(vars(case)), case.to_xml().get("name"), writer.logfile)
    case.to_xml = lambda: ElementTree.Comment("mark")
"""
    output = run(conftest, "def test_a(): pass", "--junitxml=junit.xml")
    assert f"holds ['to_xml'] test_a {project.folder / 'junit.xml'}" in output
    assert "<!--mark-->" in (project.folder / "junit.xml").read_text()


def test_a_crash_leaves_an_open_junit_case_under_its_id_and_worker(run, project):
    conftest = """
from pytest_xrepotest.plugin.junit import junit_writer
crashed = []

def pytest_handlecrashitem(crashitem, report):
    print("the phase is", report.when)
    report.outcome = "rerun"
    crashed.append((crashitem, report.node))

@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report):
    return ("rerun", "R", "RERUN") if report.outcome == "rerun" else None

@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session):
    if crashed:
        writer = junit_writer(session.config)
        ((key, case),) = writer.node_reporters.items()
        print("its key is known:", [(str(key[0]), key[1])] == crashed)
        writer.node_reporters_ordered.remove(case)
"""
    output = run(conftest, "def test_a(): os._exit(1)", *ONE_WORKER, "--junitxml=junit.xml", "--max-worker-restart=0")
    assert ("the phase is ???" in output, "its key is known: True" in output) == (True, True)
    assert list(ElementTree.parse(project.folder / "junit.xml").iter("testcase")) == []


def test_xdist_replaces_a_lost_worker_through_clone_node(run):
    conftest = """
def pytest_xdist_make_scheduler(config):
    session = config.pluginmanager.get_plugin("dsession")
    replace = session._clone_node
    session._clone_node = lambda node: (session.report_line(f"cloning {node.gateway.id}"), replace(node))
"""
    output = run(conftest, "def test_a(): os._exit(1)\ndef test_b(): pass", *ONE_WORKER, "-v")
    assert ("cloning gw0" in output, "1 failed, 1 passed" in output) == (True, True)


def test_xdist_names_an_interrupt_in_shouldstop_before_it_reports_the_crash(run):
    conftest = """
def pytest_handlecrashitem(sched):
    print("because", sched.config.pluginmanager.get_plugin("dsession").shouldstop)
"""
    output = run(conftest, "def test_a(): raise KeyboardInterrupt", *ONE_WORKER)
    assert any("because" in line and "keyboard-interrupt" in line for line in output.splitlines())
