"""The connection to a Docker engine."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import docker
import docker.errors
import requests
import urllib3
from docker.auth import AuthConfig
from docker.context import ContextAPI
from docker.credentials import CredentialsNotFound, Store, StoreError

from pytest_xrepotest.errors import SandboxError

#: How long the engine may stay silent before it counts as stalled, in seconds.
PATIENCE = 60.0


@contextmanager
def engine_faults(doing: str) -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, requests.RequestException, urllib3.exceptions.HTTPError, OSError) as error:
        raise SandboxError(f"Docker failed while {doing}: {error}") from error


class _Helper(Store):
    """One that is missing, or whose login has expired, knows no credentials. Most images need none."""

    def __init__(self, name: str) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            super().__init__(name)

    def get(self, server: str | bytes) -> Any:
        try:
            return super().get(server)  # type: ignore[no-untyped-call]
        except (StoreError, ValueError, KeyError) as error:
            raise CredentialsNotFound(str(error)) from error

    def list(self) -> Any:
        try:
            return super().list()  # type: ignore[no-untyped-call]
        except (StoreError, ValueError):
            return {}


class _Logins(AuthConfig):
    """docker-py asks every credential helper before a build, and gives up if one fails. The command does not."""

    def _get_store_instance(self, name: str) -> Store:
        return _Helper(name)


def connect(patience: float = PATIENCE) -> docker.APIClient:
    """Reach the engine that the `docker` command would use."""
    client: Any
    try:
        context = None if "DOCKER_HOST" in os.environ else ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
        if context is None or context.name == "default":
            client = docker.from_env(timeout=int(patience)).api
        else:
            client = docker.APIClient(base_url=context.Host, tls=context.TLSConfig or False, timeout=int(patience))
    except (docker.errors.DockerException, OSError) as error:
        place = os.environ.get("DOCKER_HOST", "the default socket")
        raise SandboxError(f"no Docker engine answers at {place} ({_root_cause(error)})") from error
    client._auth_configs = _Logins(client._auth_configs)
    return cast(docker.APIClient, client)


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
