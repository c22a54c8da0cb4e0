"""Images, and containers whose engine or owner goes away."""

import json
import os
import secrets
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from docker.auth import AuthConfig, get_config_header

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.sandbox import owners
from pytest_xrepotest.sandbox.docker.container import ContainerSandbox
from pytest_xrepotest.sandbox.docker.engine import OWNER_LABEL, connect, create_container, reap, remove_container
from pytest_xrepotest.sandbox.docker.images import Images, tag_for
from pytest_xrepotest.sandbox.docker.streams import Streams
from pytest_xrepotest.sandbox.limits import Limits

pytestmark = pytest.mark.docker


@pytest.fixture
def client():
    with connect() as connected:
        yield connected


@pytest.fixture
def base(client):
    return Images(client, print).ensure_base().id


def write_recipe(folder, step):
    (folder / "Dockerfile").write_text(f"ARG BASE\nFROM ${{BASE}}\nRUN {step}\n")
    return folder


def test_a_tag_follows_its_recipe(tmp_path):
    first = tag_for("toy", write_recipe(tmp_path, "true"))
    assert first != tag_for("toy", write_recipe(tmp_path, "false"))
    assert first == tag_for("toy", write_recipe(tmp_path, "true"))


def test_an_image_is_built_once_and_pruned_when_outdated(client, base, tmp_path):
    recipe, said = write_recipe(tmp_path, f"echo {secrets.token_hex()}"), []
    with ThreadPoolExecutor(3) as pool:
        (image,) = set(pool.map(lambda _: Images(connect(), said.append).ensure("toy", recipe), range(3)))
    assert sum(line.startswith("building") for line in said) == 1
    assert any("Step" in line for line in said)
    images = Images(client, said.append)
    images.prune(lambda tag: tag == image.tag)
    assert images.find(image.tag) is None
    assert images.find(base)


def test_a_failed_build_shows_its_cause(client, base, tmp_path):
    with pytest.raises(HarnessError, match=r"(?s)building xrepotest-toy.*failed.*no space for 42"):
        Images(client, print).ensure("toy", write_recipe(tmp_path, "echo no space for $((6 * 7)); exit 1"))


def test_the_private_parts_of_docker_py_that_we_use_are_there(client, base):
    assert isinstance(client._auth_configs, AuthConfig)
    assert callable(AuthConfig._get_store_instance)
    container = create_container(client, base, {}, command=["cat"], stdin_open=True)
    try:
        streams = Streams.of_new(client, container)
        assert isinstance(streams.socket, socket.socket)
        streams.close()
        assert streams._attached._response.raw.closed
    finally:
        remove_container(client, container)


def test_a_stalled_engine_is_a_harness_error(base, relay, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", relay.url)
    sandbox = ContainerSandbox(connect(patience=8), base, "repo", 0, Limits(512, 60))
    relay.flowing.clear()
    with pytest.raises(HarnessError, match="stalled"):
        sandbox.run("true", timeout=60)
    relay.flowing.set()
    sandbox.close()


def test_an_image_without_perl_is_named_as_the_cause(client, base):
    with pytest.raises(HarnessError, match="has no `perl`"):
        ContainerSandbox(client, base, "repo", 0, Limits(512, 60), {"PATH": "/usr/local/bin"})


def test_a_write_that_failed_is_reported_by_the_next_call(client, base):
    with closing(ContainerSandbox(client, base, "repo", 0, Limits(512, 60))) as sandbox:
        sandbox.write({"/usr/read-only": b""})
        with pytest.raises(HarnessError, match="/usr/read-only: Read-only"):
            sandbox.build("true")


def test_the_reaper_removes_a_dead_runs_container_and_never_a_live_runs(client, base):
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    labels = {
        "dead": f"{owners.process_space()}/{ended.pid}",
        "live": owners.current(),
        "remote": f"elsewhere/{ended.pid}",
    }
    made = {
        name: client.create_container(base, "true", labels={OWNER_LABEL: owner})["Id"] for name, owner in labels.items()
    }
    reap(client)
    left = [name for name, container in made.items() if client.containers(all=True, filters={"id": container})]
    for name in left:
        client.remove_container(made[name], force=True)
    assert left == ["live", "remote"]


@pytest.mark.parametrize(
    "config", [{"credsStore": "gone"}, {"credHelpers": {"a.example": "gone", "b.example": "expired"}}], ids=str
)
def test_a_broken_credential_helper_stops_no_build_and_a_sound_one_is_still_asked(base, tmp_path, monkeypatch, config):
    for name, script in {
        "expired": "echo log in again; exit 1",
        "sound": """echo '{"Username":"u","Secret":"s"}'""",
    }.items():
        (tmp_path / f"docker-credential-{name}").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / f"docker-credential-{name}").chmod(0o755)
    helpers = {**config.get("credHelpers", {}), "c.example": "sound"}
    (tmp_path / "config.json").write_text(json.dumps({**config, "credHelpers": helpers}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with connect() as client:
        images = Images(client, print)
        image = images.ensure("toy", write_recipe(tmp_path, f"echo {secrets.token_hex()}"))
        images.prune(lambda tag: tag == image.tag)
        assert [bool(get_config_header(client, f"{each}.example")) for each in "abc"] == [False, False, True]
