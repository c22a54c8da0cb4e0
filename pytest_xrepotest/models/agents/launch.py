"""From an agent's description and a run's settings to its command line, variables, files and allowed hosts."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.address import read_key
from pytest_xrepotest.models.secrets import Secrets
from pytest_xrepotest.protocols import Agent, AgentCredential
from pytest_xrepotest.sandbox.credentials import secrets_in
from pytest_xrepotest.settings import Settings

#: In the agent's home folder, like all of its files.
PROMPT_FILE = "prompt.md"
_PLACEHOLDER = re.compile(r"\{(model|effort|EFFORT|turns|api_base|credential|prompt_file)\}")


class Launch:
    def __init__(self, name: str, agent: Agent, model: str, settings: Settings, home: str) -> None:
        self._values = {
            "model": model,
            "effort": settings.reasoning_effort,
            "EFFORT": (settings.reasoning_effort or "").upper(),
            "turns": str(settings.agent_turns),
            "api_base": (settings.api_base or "").rstrip("/"),
            "prompt_file": f"{home}/{PROMPT_FILE}",
        }
        described = agent.model_dump_json().lower()
        for given, word in ((model, "model"), (settings.reasoning_effort, "effort")):
            if given and f"{{{word}}}" not in described:
                raise UsageError(f"the agent {name} takes no {word}")
        self.variables: dict[str, str] = {}
        self.files: dict[str, bytes] = {}
        self.secrets = Secrets(())
        credential = self._take_credential(name, agent, settings)
        self._values["credential"] = credential.kind if credential else None
        groups = ([each] if isinstance(each, str) else each for each in agent.command)
        self.command = [word for group in groups for word in self._filled(group)]
        own = {key: text for key, value in agent.env.items() for text in self._filled([value])}
        self.variables = own | self.variables
        texts = {
            path: [text for each in choices for text in self._filled([each])] for path, choices in agent.files.items()
        }
        self.files = {path: choices[0].encode() for path, choices in texts.items() if choices} | self.files
        self.hosts = (
            [_host_of(settings.api_base)] if settings.api_base else (credential and credential.hosts) or agent.hosts
        )

    def _filled(self, texts: Iterable[str]) -> list[str]:
        """All of them, or none."""
        texts = list(texts)
        if not all(self._values[name] for text in texts for name in _PLACEHOLDER.findall(text)):
            return []
        return [_PLACEHOLDER.sub(lambda found: self._values[found[1]] or "", text) for text in texts]

    def _take_credential(self, name: str, agent: Agent, settings: Settings) -> AgentCredential | None:
        named = read_key(settings.api_key_file) if settings.api_key_file else None
        for each in agent.credentials:
            if each.variable and (key := named or os.environ.get(each.variable, "").strip()):
                self.variables |= {**each.env, each.given_as or each.variable: key}
                self.secrets = Secrets([key])
                return each
            # A login belongs to the agent's makers, and never goes to an endpoint that a user names.
            if each.file and not (named or settings.api_base) and (path := Path(each.file).expanduser()).is_file():
                self.variables |= each.env
                self.files[each.given_as or each.file.removeprefix("~/").lstrip("/")] = content = path.read_bytes()
                self.secrets = Secrets(secrets_in([content.decode(errors="replace")]))
                return each
        if agent.credentials:
            wanted = ", ".join(str(each.variable or each.file) for each in agent.credentials)
            raise UsageError(f"the agent {name} needs a credential: --xrepotest-api-key-file, or one of {wanted}")
        return None


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            return f"{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
    except ValueError:
        pass
    raise UsageError(
        "for an agent, --xrepotest-api-base must be a URL such as https://gateway.example/v1, without a user"
    )
