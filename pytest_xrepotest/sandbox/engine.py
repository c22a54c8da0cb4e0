"""The connection to a Docker engine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import docker
import docker.errors
import requests
import urllib3
from docker.context import ContextAPI

from pytest_xrepotest.errors import SandboxError

#: How long the engine may stay silent before it counts as stalled, in seconds.
PATIENCE = 60.0


@contextmanager
def engine_faults(doing: str) -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, requests.RequestException, urllib3.exceptions.HTTPError, OSError) as error:
        raise SandboxError(f"Docker failed while {doing}: {error}") from error


def connect(patience: float = PATIENCE) -> docker.APIClient:
    """Reach the engine that the `docker` command would use."""
    try:
        context = None if "DOCKER_HOST" in os.environ else ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
        if context is None or context.name == "default":
            return docker.from_env(timeout=int(patience)).api
        return docker.APIClient(base_url=context.Host, tls=context.TLSConfig or False, timeout=int(patience))
    except (docker.errors.DockerException, OSError) as error:
        place = os.environ.get("DOCKER_HOST", "the default socket")
        raise SandboxError(f"no Docker engine answers at {place} ({_root_cause(error)})") from error


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
