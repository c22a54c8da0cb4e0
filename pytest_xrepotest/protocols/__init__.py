"""What the parts of the harness ask of each other. Plugins implement the same interfaces."""

from pytest_xrepotest.protocols.agents import Agent, AgentCredential, AgentOutput, Workspace
from pytest_xrepotest.protocols.exporting import Addition, Exporter, Formatter, Order, SuiteRequest
from pytest_xrepotest.protocols.failures import Failure
from pytest_xrepotest.protocols.file_runs import FileRequest, FileRunner
from pytest_xrepotest.protocols.installing import DEPENDENCIES, Files, Installer, Packaging, Supplement
from pytest_xrepotest.protocols.judging import Edit, Evidence, Focal, Function, Mutant, Rewrite, Runner, Tally
from pytest_xrepotest.protocols.languages import Language, Placement
from pytest_xrepotest.protocols.outlines import Declaration, LanguageServer, Outline
from pytest_xrepotest.protocols.own_tests import Hits, OwnTests, Status, SuiteRun, TracedTest, Tracer
from pytest_xrepotest.protocols.runs import Cache, Model, PromptMode, Repositories
from pytest_xrepotest.protocols.sandboxes import STDOUT, Completed, Driven, Driver, Paths, Process, Sandbox, Trial
from pytest_xrepotest.protocols.support import Inventory, Support
from pytest_xrepotest.protocols.tools import SWITCH, Mutated, ToolBuilder
from pytest_xrepotest.records import Fate

__all__ = [
    "DEPENDENCIES",
    "STDOUT",
    "SWITCH",
    "Addition",
    "Agent",
    "AgentCredential",
    "AgentOutput",
    "Cache",
    "Completed",
    "Declaration",
    "Driven",
    "Driver",
    "Edit",
    "Evidence",
    "Exporter",
    "Failure",
    "Fate",
    "FileRequest",
    "FileRunner",
    "Files",
    "Focal",
    "Formatter",
    "Function",
    "Hits",
    "Installer",
    "Inventory",
    "Language",
    "LanguageServer",
    "Model",
    "Mutant",
    "Mutated",
    "Order",
    "Outline",
    "OwnTests",
    "Packaging",
    "Paths",
    "Placement",
    "Process",
    "PromptMode",
    "Repositories",
    "Rewrite",
    "Runner",
    "Sandbox",
    "Status",
    "SuiteRequest",
    "SuiteRun",
    "Supplement",
    "Support",
    "Tally",
    "ToolBuilder",
    "TracedTest",
    "Tracer",
    "Trial",
    "Workspace",
]
