"""Coding agents as the writers of tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.protocols import Agent
from pytest_xrepotest.store.toml import read_toml


class _AgentFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    agents: dict[str, dict[str, object]]


def pytest_xrepotest_agents() -> Mapping[str, Agent]:
    return read_agents(Path(__file__).with_name("presets.toml"), {})


def read_agents(path: Path, known: Mapping[str, Agent]) -> dict[str, Agent]:
    """An entry with a known agent's name changes only the keys that it gives."""
    listed = checked(_AgentFile, read_toml(path, "agents file"), str(path)).agents
    return {
        name: checked(Agent, {**(known[name].model_dump() if name in known else {}), **given}, f"{path}: {name}")
        for name, given in listed.items()
    }
