"""Exported images, and what Apptainer's sandbox must do beyond the contract."""

import hashlib
import io
import os
import secrets
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from pytest_xrepotest import HarnessError, Judge, UsageError, load_tasks
from pytest_xrepotest.cli import main
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.apptainer.unpacking import unpacked
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from pytest_xrepotest.sandbox.exported import ExportedImage, ExportFolder
from pytest_xrepotest.store.files import remove, write_atomically
from tests.support import packages
from tests.support.cases import LANGUAGES
from tests.support.project import spec, wait_until
from tests.support.sandboxes import open_sandbox
from tests.support.shops import crawl, write_files

pytestmark = pytest.mark.xdist_group("apptainer")


def real(test):
    return pytest.mark.docker(pytest.mark.needs("apptainer")(test))


def archive_of(entries):
    """By name: None for a folder, bytes for a file, and text for a link's target. A name can end with a mode."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for written, content in entries.items():
            name, _, mode = written.partition(" ")
            entry = tarfile.TarInfo(name)
            entry.mode, entry.mtime = int(mode or "755", 8), 1234
            if isinstance(content, bytes):
                entry.size = len(content)
            else:
                entry.type, entry.linkname = (tarfile.SYMTYPE, content) if content else (tarfile.DIRTYPE, "")
            archive.addfile(entry, io.BytesIO(content) if entry.size else None)
    name = f"sha256:{hashlib.sha256(buffer.getvalue()).hexdigest()}"
    write_atomically(ExportFolder().archive(name), [buffer.getvalue()])
    return name


def image_of(*layers):
    facts = {"tag": "some:tag", "id": f"sha256:{secrets.token_hex(32)}", "architecture": "amd64"}
    return ExportedImage(**facts, variables={}, labels={}, archives=list(map(archive_of, layers)))


def files_in(root):
    return {str(each.relative_to(root)): each.read_bytes() for each in root.glob("opt/**/*") if each.is_file()}


@pytest.fixture
def unpack(own_home, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda image, base=None: unpacked(image, base, ExportFolder(), print)


LOWER = {
    **dict.fromkeys(("etc", "opt", "opt/emptied", "opt/tests")),
    **dict.fromkeys(("opt/kept", "opt/changed", "opt/gone", "opt/emptied/old", "opt/tests/case"), b"old"),
}


def test_a_layer_changes_its_own_folder_and_not_its_bases(unpack):
    upper = {"opt": None, "opt/changed 4755": b"new", "opt/.wh.gone": b"", "opt/emptied": None}
    upper |= {"opt/emptied/!new": b"new", "opt/emptied/.wh..wh..opq": b""}
    upper |= {"opt/tests 700": None, "opt/tests/more": b"new", "opt/secret 600": b"new"}
    base = image_of(LOWER)
    root = unpack(image_of(LOWER, upper), base)
    assert files_in(root) == {"opt/kept": b"old", "opt/changed": b"new", "opt/emptied/!new": b"new"}
    assert files_in(unpack(base)) == {name: text for name, text in LOWER.items() if text}
    assert (root / "opt/kept").samefile(unpack(base) / "opt/kept")
    assert ((root / "opt/changed").stat().st_mode, (root / "opt/changed").stat().st_mtime) == (0o100755, 1234)


def test_no_entry_leads_out_of_the_folder(unpack, tmp_path):
    outside = write_files(tmp_path / "outside", {"mine": "kept"})
    lower = {"etc": None, "link": str(outside), "etc/hosts": f"{outside}/hosts", "work": str(outside)}
    upper = {"link/new": b"x", "link/.wh.mine": b"", f"{outside}/new": b"x", "../../outside/new": b"x"}
    upper |= {"../../outside/.wh.mine": b"", f"{outside}/.wh.mine": b"", ".wh...": b""}
    unpack(image_of(lower, upper))
    assert [each.name for each in outside.iterdir()] == ["mine"]


def test_a_folder_that_was_cleaned_is_mended_and_a_damaged_copy_is_named(unpack):
    image = image_of(LOWER)
    (unpack(image) / "opt/kept").unlink()
    assert (unpack(image) / "opt/kept").read_bytes() == b"old"
    remove(unpack(image))
    archive = ExportFolder().archive(image.archives[0])
    archive.write_bytes(archive.read_bytes()[:1024])
    with pytest.raises(UsageError, match="copied only in part"):
        unpack(image)
    archive.unlink()
    with pytest.raises(UsageError, match="copy the whole exported folder"):
        unpack(image)


def test_images_are_not_kept_where_others_can_write(unpack, tmp_path):
    (folder := tmp_path / f"xrepotest-images-{os.geteuid()}").mkdir()
    folder.chmod(0o777)
    with pytest.raises(UsageError, match="not yours alone"):
        unpack(image_of(LOWER))


@real
def test_a_test_has_no_way_to_the_hosts_disk(monkeypatch):
    monkeypatch.setenv("APPTAINER_BIND", "/etc:/mnt")
    with closing(open_sandbox("apptainer")) as sandbox:
        attempts = ["unshare -Ur true", "ls /.host/*", "ls /proc/1/fd/*/", "touch /dev/x", "touch /work/x", "ls /mnt/*"]
        script = "\n".join(f"{each} >/dev/null 2>&1 && echo {number}" for number, each in enumerate(attempts))
        fill = f"for n in 1 2 3; do head -c {limits.DISK_BYTES // 2} /dev/zero >/out/$n || break; done; rm /out/*"
        assert sandbox.run(script, timeout=30).output == ""
        assert "No space left" in sandbox.run(fill, timeout=120).output


@real
def test_a_container_ends_with_a_harness_that_is_killed(pytestconfig):
    seconds = 100_000 + secrets.randbelow(100_000)
    program = f"from tests.support.sandboxes import *; open_sandbox('apptainer').run('sleep {seconds}', timeout=600)"

    def sleepers():
        return subprocess.run(["pgrep", "-fx", f"sleep {seconds}"], capture_output=True).stdout

    with subprocess.Popen([sys.executable, "-c", program], cwd=pytestconfig.rootpath) as harness:
        wait_until(sleepers, "the test runs")
        harness.kill()
    assert wait_until(lambda: not sleepers(), "the test has ended")


@real
def test_what_is_missing_is_named(project, own_home, monkeypatch):
    (task, *_) = load_tasks(project.folder / "tasks.jsonl", repos=project.folder / "repos")
    with Judge(sandbox="apptainer") as judge, pytest.raises(UsageError, match=r"has no image xrepotest-ruby.*export"):
        judge.judge(task, spec(0))
    with Judge(sandbox="apptainer", image={"ruby": "mine"}) as judge, pytest.raises(UsageError, match="needs Docker"):
        judge.judge(task, spec(0))
    assert "only our own images" in project.command("images export tasks.jsonl --repos repos --image ruby=mine", 2)
    monkeypatch.setenv("PATH", str(project.folder))
    with pytest.raises(UsageError, match="module load apptainer"):
        Judge(sandbox="apptainer")


@real
def test_an_apptainer_that_does_not_start_gives_no_verdict(project, monkeypatch):
    project.command("images export tasks.jsonl --repos repos")
    project.environment["DOCKER_HOST"] = f"unix://{project.folder}/none.sock"
    assert "ok       Ruby: xrepotest-ruby" in project.command("doctor --lang ruby")
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {"apptainer": "#!/bin/sh\necho FATAL: no user namespaces; exit 255\n"})
        subprocess.run(["chmod", "-R", "a+rx", folder], check=True)
        project.environment["PATH"] = f"{folder}:{project.environment['PATH']}"
        ended = project.run(project.replay(spec(0)), "--xrepotest-sandbox=apptainer")
    assert (ended.status, "FATAL: no user namespaces" in ended.output) == (pytest.ExitCode.USAGE_ERROR, True)


@real
@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.exhaustive("go", "rust", "julia", "python", "php")
def test_a_layer_is_exported_and_a_stale_one_is_not_used(language, tmp_path, monkeypatch, request):
    registry, repository = packages.PrivateRegistry(tmp_path), tmp_path / f"till{secrets.token_hex(4)}"
    request.addfinalizer(lambda: Images(connect(), print).prune(lambda tag: repository.name in tag))
    customer, file = getattr(packages, language)(registry), tmp_path / "tasks.jsonl"
    for name, value in {**customer.variables, "SSL_CERT_FILE": str(registry.certificates)}.items():
        monkeypatch.setenv(name, value)
    home = write_files(tmp_path / "home", customer.secret_files)
    crawl(file, write_files(repository, customer.files), "--no-filters")
    with closing(registry):
        named = (f"--install-secret={home / path}={path}" for path in customer.secret_files)
        assert main(["images", "export", str(file), *named]) == 0
    with Judge(sandbox="apptainer") as judge:
        answers = (customer.answer, customer.answer.replace("200", "300"))
        assert [judge.judge(load_tasks(file)[0], each).outcome for each in answers] == ["passed", "failed"]
    write_files(repository, {"xrepotest.toml": 'after_install = ["true"]'})
    with Judge(sandbox="apptainer") as judge, pytest.raises(HarnessError, match="were not exported"):
        judge.judge(load_tasks(file)[0], customer.answer)
