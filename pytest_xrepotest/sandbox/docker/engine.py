"""The connection to a Docker engine, and what all our containers have in common."""

import os
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, cast

import docker
import docker.errors
import requests
import urllib3
from docker.auth import AuthConfig
from docker.context import ContextAPI
from docker.credentials import CredentialsNotFound, Store, StoreError

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.sandbox import owners

#: How long the engine may stay silent before it counts as stalled, in seconds.
PATIENCE = 60.0
#: Names the process that made a container or a network.
OWNER_LABEL = "xrepotest.owner"
_STARTS_WITHIN_SECONDS = 600


@contextmanager
def engine_faults(doing: str) -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, requests.RequestException, urllib3.exceptions.HTTPError, OSError) as error:
        raise SandboxError(f"Docker failed while {doing}: {error}") from error


def create_container(client: Any, image: str, host: Mapping[str, object], **options: object) -> str:
    """`host` has the arguments of docker-py's `create_host_config`, and `options` those of its `create_container`."""
    config = client.create_host_config(auto_remove=True, security_opt=["no-new-privileges"], **host)
    common = {"labels": {OWNER_LABEL: owners.current()}, "use_config_proxy": False, "host_config": config}
    with engine_faults("creating a container"):
        return str(client.create_container(image, **common, **options)["Id"])


def remove_container(client: docker.APIClient, container: str) -> None:
    """One that cannot be removed now is left to the next run."""
    with suppress(SandboxError), engine_faults("removing a container"):
        client.remove_container(container, force=True, v=True)


@engine_faults("looking for abandoned containers")
def reap(client: docker.APIClient) -> None:
    """Remove the containers and networks that a killed run left behind.

    A running container ends by itself when its run's connection closes. This covers one that was never started.
    """
    for container in client.containers(all=True, filters={"label": OWNER_LABEL}):
        running = owners.is_running(container["Labels"][OWNER_LABEL])
        is_idle = container["State"] in ("created", "exited", "dead")
        is_old = time.time() - container["Created"] > _STARTS_WITHIN_SECONDS
        if running is False or (running is None and is_idle and is_old):
            remove_container(client, container["Id"])
    for network in client.networks(filters={"label": OWNER_LABEL}):
        if owners.is_running(network["Labels"][OWNER_LABEL]) is False:
            # Another run may be removing it too.
            with suppress(docker.errors.APIError):
                client.remove_network(network["Id"])


class _Helper(Store):
    """A credential helper that gives nothing if it is missing or its login has expired. Most images need no login."""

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
    """docker-py asks every credential helper before a build, and gives up if one fails. `docker build` goes on."""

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
