"""The coverage tools of an image whose Rust came from rustup, as XRepoTest's did. rustup's server is on loopback."""

import functools
import gzip
import hashlib
import secrets
import threading
from contextlib import closing
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from pytest_xrepotest import Task
from pytest_xrepotest.environments.repositories import Repository
from pytest_xrepotest.environments.specs import spec_for
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.archives import pack_files
from tests.support import official

pytestmark = [pytest.mark.docker, pytest.mark.exhaustive]
RUSTC = '#!/bin/sh\necho "$(dirname "$0")/../lib/rustlib/{host}/lib"\n'
RECIPE = """ARG BASE
FROM ${{BASE}}
ENV RUSTUP_HOME=/usr/local/rustup CARGO_HOME=/usr/local/cargo
RUN install-packages rustup
RUN mkdir -p /app/repo_data/shop && export RUSTUP_DIST_SERVER={url} \\
    && rustup toolchain install --no-self-update --profile minimal nightly-2025-11-22 nightly-2025-01-01
"""


def publish(project, host, day):
    """A toolchain of that day, whose tools print their day."""
    tools = {f"lib/rustlib/{host}/bin/{name}": f"#!/bin/sh\necho {day}\n" for name in ("llvm-cov", "llvm-profdata")}
    compiler = {"bin/rustc": RUSTC.format(host=host), f"lib/rustlib/{host}/lib/empty": ""}
    manifest = f'manifest-version = "2"\ndate = "{day}"\n[profiles]\nminimal = ["rustc"]\n'
    for name, files in {"rust": {}, "rustc": compiler, "llvm-tools-preview": tools}.items():
        listing = "".join(f"file:{path}\n" for path in files)
        inside = {f"{name}/{path}": text for path, text in {**files, "manifest.in": listing}.items()}
        inside |= {"components": f"{name}\n", "rust-installer-version": "3\n"}
        archive = gzip.compress(pack_files({f"top/{path}": text.encode() for path, text in inside.items()}, mode=0o755))
        project.write(f"dist/{day}/{name}.tar.gz", "").write_bytes(archive)
        manifest += f'[pkg.{name}]\nversion = "1"\n[pkg.{name}.target.{host}]\navailable = true\n'
        manifest += f'url = "https://static.rust-lang.org/dist/{day}/{name}.tar.gz"\n'
        manifest += f'hash = "{hashlib.sha256(archive).hexdigest()}"\n'
        for kind, part in {"components": "rustc", "extensions": "llvm-tools-preview"}.items() if not files else ():
            manifest += f'{kind} = [{{pkg = "{part}", target = "{host}"}}]\n'
    project.write(f"dist/{day}/channel-rust-nightly.toml", manifest)
    project.write(f"dist/{day}/channel-rust-nightly.toml.sha256", hashlib.sha256(manifest.encode()).hexdigest())


def test_each_toolchain_gets_its_own_tools_and_a_failure_is_not_kept(project, monkeypatch):
    client, said = connect(patience=600), []
    host = {"amd64": "x86_64", "arm64": "aarch64"}[client.version()["Arch"]] + "-unknown-linux-gnu"
    task = Task(**official.base_records("rust")[0] | {"file_path": "shop/a.rs"}, repository_in_image=True)
    spec, images = spec_for(Registry([]).language("rust"), Repository.of(task, None)), Images(client, print)

    def tools_from(server):
        monkeypatch.setenv("RUSTUP_DIST_SERVER", server)
        provider = providers.choose(Judging(sandbox="docker", image={"rust": image.tag}), said.append)
        with closing(provider.open(spec, 0)) as sandbox:
            tools = "/usr/local/rustup/toolchains/*/lib/rustlib/*/bin/llvm-cov"
            return sandbox.run(f"for each in {tools}; do $each; done", timeout=60)

    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=project.folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for day in ("2025-11-22", "2025-01-01"):
            publish(project, host, day)
        recipe = project.write("recipe/Dockerfile", RECIPE.format(url=url) + f"LABEL run={secrets.token_hex()}\n")
        image = images.ensure("standin-rustup", recipe.parent)
        assert not tools_from(f"{url}/gone").ok
        assert sum(line.startswith("warning: going on without LLVM's coverage tools") for line in said) == 1
        assert tools_from(url).output.split() == ["2025-01-01", "2025-11-22"]
        server.shutdown()
    built = [line.split()[1] for line in said if line.startswith("built ")]
    images.prune(lambda tag: tag in (image.tag, *built))
