"""What every sandbox must do, whatever the language. Perl stands in for a test: every Debian system has it."""

import os
import socket
from pathlib import Path

import pytest

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.store.archives import pack_files
from tests.support.needs import require_on_host
from tests.support.sandboxes import APPTAINER, CHANGES, CHECKOUT, FILES, STATE, open_sandbox


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("docker", marks=[pytest.mark.docker, pytest.mark.xdist_group("sandbox-docker")]),
        pytest.param("apptainer", marks=[*APPTAINER, pytest.mark.xdist_group("sandbox-apptainer")]),
        pytest.param("bubblewrap", marks=pytest.mark.xdist_group("sandbox-bubblewrap")),
    ],
)
def warm(request):
    if request.param == "bubblewrap":
        require_on_host("perl")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "sk-must-stay-outside")
        sandbox = open_sandbox(request.param)
        yield sandbox
        sandbox.close()


@pytest.fixture
def sandbox(warm):
    """After each test, the next task must find nothing of it."""
    yield warm
    warm.reset()
    listing = (
        "find . /dev/shm -mindepth 1 -print -o -quit; find /tmp ~ -mindepth 1; cat main.txt; grep -l perl /proc/*/comm"
    )
    after = warm.run(f"{listing}; tail -n +2 /proc/sysvipc/shm", timeout=30)
    assert sorted(after.output.split()) == ["./deep", "./deep/er.txt", "./main.txt", "source"]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("docker", marks=[pytest.mark.docker, pytest.mark.xdist_group("sandbox-docker")]),
        pytest.param("apptainer", marks=[*APPTAINER, pytest.mark.xdist_group("sandbox-apptainer")]),
        pytest.param("bubblewrap", marks=pytest.mark.xdist_group("sandbox-bubblewrap")),
        "bare",
    ],
)
def checkout(request):
    if request.param == "bubblewrap":
        require_on_host("perl")
    sandbox = open_sandbox(request.param, FILES | CHECKOUT)
    sandbox.protect(f"{sandbox.paths.repo}/src/focal")
    yield sandbox
    sandbox.close()


def test_gives_status_and_both_streams(sandbox):
    done = sandbox.run('echo "$GREETING"; pwd; echo bad >&2; exit 3', timeout=30, env={"GREETING": "it's\n$me"})
    assert (done.status, done.output, done.timed_out) == (3, f"it's\n$me\n{sandbox.paths.repo}\nbad\n", False)


def test_the_user_has_a_name_and_a_home_of_its_own(sandbox):
    asked = "perl -e 'print join q( ), (getpwuid $<)[0, 7], scalar getgrgid $('"
    done = sandbox.run(f'{asked}; echo " $HOME"; mkdir ~/.config; echo x >>/etc/passwd || echo refused', timeout=30)
    name, home, group, variable = done.output.split()[:4]
    assert (name, group, home) == ("tester", "tester", variable)
    assert done.output.endswith("refused\n")
    assert ".config" not in done.output


def test_reset_undoes_writes_and_empties_the_stage(sandbox):
    repo, stage = sandbox.paths.repo, sandbox.paths.stage
    sandbox.write({f"{repo}/main.txt": b"\x00\xff", f"{repo}/deep/er.txt": None, f"{stage}/answer": b"secret"})
    assert [sandbox.read(f"{repo}/{name}") for name in FILES] == [b"\x00\xff", None]
    sandbox.reset()
    assert {name: sandbox.read(f"{repo}/{name}") for name in FILES} == FILES
    assert sandbox.run(f"ls -A '{stage}'", timeout=30).output == ""


@pytest.mark.parametrize(
    "command",
    [
        "while :; do :; done",
        "sleep 1000",
        "trap '' TERM INT HUP; sleep 1000",
        "perl -e 'fork while 1'",
        "perl -e 'while (1) { exit if fork }' | cat",
        "kill -STOP $$",
    ],
)
def test_what_never_ends_times_out_and_keeps_its_log(sandbox, command):
    done = sandbox.run(f"echo started; {command}", timeout=1)
    assert done.timed_out
    assert done.output.startswith("started\n")


def test_a_child_left_behind_neither_delays_nor_survives(sandbox):
    done = sandbox.run("setsid perl -e 'sleep 1000' & echo done", timeout=60)
    assert (done.ok, done.output) == (True, "done\n")


def test_only_so_many_processes_can_be_started(sandbox):
    count = "while ($n < 2000 and defined($pid = fork)) { $pid ? $n++ : exit sleep 1000 } print $n"
    assert limits.PROCESSES - 10 < int(sandbox.run(f"perl -e '{count}'", timeout=60).output) < limits.PROCESSES


def test_eating_memory_is_a_crash(sandbox):
    done = sandbox.run("perl -e 'push @kept, q(x) x 1e7 for 1 .. 400; sleep 1000'", timeout=60)
    assert (done.status, done.timed_out) == (137, False)


@pytest.mark.parametrize("folder", ["/tmp", "."])
def test_the_disk_cannot_be_filled(sandbox, folder):
    fill = f"for n in 1 2 3; do head -c {limits.DISK_BYTES // 2} /dev/zero >{folder}/$n || exit 9; done"
    assert sandbox.run(fill, timeout=120).status == 9


def test_of_much_output_the_head_and_tail_are_kept(sandbox):
    done = sandbox.run("echo first; head -c 1500000000 /dev/zero; echo last", timeout=120)
    assert done.ok
    assert done.output.startswith("first\n")
    assert done.output.endswith("last\n")
    assert "output cut" in done.output
    assert len(done.output) < 2 * limits.LOG_END_BYTES + 100


def test_build_time_is_not_the_tests(sandbox):
    assert sandbox.build("sleep 2").ok
    assert sandbox.run("true", timeout=1.5).ok


def test_there_is_no_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        done = sandbox.run(
            f"perl -MIO::Socket::INET -e 'IO::Socket::INET->new(q({address})) or die qq($!\\n)'", timeout=30
        )
    assert done.output == "Connection refused\n"
    routes = sandbox.run("tail -n +2 /proc/net/route", timeout=30)
    assert (routes.ok, routes.output) == (True, "")


def test_no_key_or_host_file_can_be_seen(sandbox, tmp_path):
    (tmp_path / "secret").write_text("host")
    seen = sandbox.run(f"env; cat /proc/*/environ; cat {tmp_path}/secret {Path(__file__)}", timeout=30).output
    assert "sk-must-stay-outside" not in seen
    assert seen.count("No such file") == 2


def test_there_is_no_root_and_no_capability(sandbox):
    user, *sets = sandbox.run(
        "id -u; grep -E '^Cap(Eff|Prm|Amb)' /proc/self/status | cut -f 2", timeout=30
    ).output.split()
    assert user != "0"
    assert sets == ["0" * 16] * 3


def test_tools_and_build_caches_cannot_be_changed(sandbox):
    paths = sandbox.paths
    assert sandbox.build(f"echo kept | tee '{paths.cache}/object' '{paths.tools}/driver' '{paths.stage}/binary'").ok
    targets = [f"{paths.tools}/driver", f"{paths.stage}/binary", f"{paths.cache}/object"]
    attempts = [f"{change} '{target}'" for target in targets for change in ("echo x >>", "rm", "chmod 666")]
    attempts += [f"cat '{paths.cache}/object'", "touch /usr/bin/x", "touch /var/tmp/x", "touch /x"]
    script = "\n".join(
        f"({attempt}) 2>/dev/null </dev/null && echo {number}" for number, attempt in enumerate(attempts)
    )
    assert sandbox.run(script, timeout=30).output == ""
    assert sandbox.build(f"cat '{paths.cache}/object'").output == "kept\n"


@pytest.mark.parametrize("change", CHANGES)
def test_a_test_changes_files_as_in_a_checkout_and_nobody_else_sees_it(checkout, change):
    tested, built = checkout.run(STATE, timeout=30).output, checkout.build(STATE).output
    done = checkout.run(f"{change} || exit; {STATE}; true", timeout=30)
    assert (done.ok, done.tampered) == (True, False), done.output
    assert done.output != tested
    # With the same times, a build tool neither keeps a stale product nor builds anew.
    assert checkout.build(STATE).output == built
    assert checkout.run(STATE, timeout=30).output == tested


def test_a_test_sees_what_the_builder_did_last(checkout):
    checkout.run("echo stale >main.txt", timeout=30)
    checkout.write({f"{checkout.paths.repo}/main.txt": b"written "})
    assert checkout.build("printf built >product").ok
    assert checkout.run("cat main.txt product", timeout=30).output == "written built"
    assert checkout.build("rm product").ok
    checkout.reset()
    assert checkout.run("cat main.txt; [ ! -e product ] || echo kept", timeout=30).output == "source"


def test_the_protected_file_dependencies_and_the_builders_files_cannot_be_changed(sandbox):
    repo, library = sandbox.paths.repo, "deep/vendor/library"
    assert sandbox.build(f"mkdir deep/vendor && echo kept >{library} && echo open >open && chmod 666 open").ok
    sandbox.protect(f"{repo}/main.txt")
    originals = "$(ls -d /xrepotest/originals 2>/dev/null || echo /work/.xrepotest/originals)"
    targets = ["main.txt", library, f"{originals}/open"]
    attempts = [f"{change} {target}" for target in targets for change in ("echo x >>", "rm", "chmod 600")]
    attempts += ["touch new && mv -f new main.txt", "mv deep/vendor deep/gone", "touch deep/vendor/new"]
    script = "\n".join(f"({attempt}) 2>/dev/null && echo {number}" for number, attempt in enumerate(attempts))
    assert sandbox.run(f"{script}\ncat main.txt {library}", timeout=30).output == "sourcekept\n"
    assert sandbox.build("cat open").output == "open\n"
    assert sandbox.build("rm -r deep/vendor open").ok
    sandbox.protect(f"{repo}/deep/er.txt")
    assert sandbox.run("echo x >>main.txt", timeout=30).ok


def test_scratch_files_are_allowed(sandbox):
    scratch = 'mkdir -p made/in "$TMPDIR/locked" && touch made/in/it "$TMPDIR/locked/in" /dev/shm/it && ipcmk -M 4096'
    assert sandbox.run(f'{scratch} && chmod 0 "$TMPDIR/locked" made', timeout=30).ok


def test_reports_are_only_ever_plain_files_of_the_last_run(sandbox):
    out = sandbox.paths.out
    assert sandbox.run(f"cd '{out}' && echo 1 >report && ln -s /etc/passwd link && mkfifo pipe", timeout=30).ok
    assert [sandbox.read(f"{out}/{name}") for name in ("report", "link", "pipe")] == [b"1\n", None, None]
    assert sandbox.run(f"ls -A '{out}'", timeout=30).output == ""


def test_a_report_outlasts_a_timeout(sandbox):
    assert sandbox.run(f"echo begun >'{sandbox.paths.out}/report'; sleep 1000", timeout=2).timed_out
    assert sandbox.read(f"{sandbox.paths.out}/report") == b"begun\n"


def test_reports_deeper_than_a_path_can_be_long_harm_nobody(sandbox):
    deep = "perl -e 'mkdir q(deep) and chdir q(deep) or die for 1 .. 3000'"
    assert sandbox.run(f"cd '{sandbox.paths.out}' && echo 1 >report && {deep}", timeout=30).ok
    assert sandbox.read(f"{sandbox.paths.out}/report") == b"1\n"
    assert sandbox.run(f"ls -A '{sandbox.paths.out}'", timeout=30).output == ""


def test_a_test_that_signals_all_it_can_harms_only_itself(sandbox):
    sandbox.run("kill -9 -1", timeout=30)
    assert sandbox.build("echo alive").output == "alive\n"


@pytest.mark.parametrize("kind", [pytest.param("docker", marks=pytest.mark.docker), "bare"])
def test_a_closed_sandbox_is_a_harness_error(kind):
    sandbox = open_sandbox(kind)
    sandbox.close()
    sandbox.close()
    with pytest.raises(HarnessError, match="closed"):
        sandbox.run("true", timeout=30)


@pytest.mark.skipif(os.name != "posix", reason="the local sandbox needs a POSIX shell")
@pytest.mark.parametrize(
    ("command", "tampered"),
    [
        ("echo x >>main.txt", True),
        ("rm main.txt", True),
        ("echo x >>../../tools/driver", True),
        ("rm -r deep", False),
        ("touch main.txt new", False),
    ],
)
def test_without_bubblewrap_changes_are_noticed_and_undone(command, tampered):
    sandbox = open_sandbox("bare")
    try:
        sandbox.unpack(pack_files({"driver": b"kept"}), sandbox.paths.tools)
        sandbox.protect(f"{sandbox.paths.repo}/main.txt")
        assert sandbox.run(command, timeout=30).tampered is tampered
        assert sandbox.read(f"{sandbox.paths.tools}/driver") == b"kept"
        assert sandbox.run("cat main.txt deep/er.txt; ls", timeout=30).output == "sourcemoredeep\nmain.txt\n"
    finally:
        sandbox.close()


def test_unpacked_files_keep_names_in_any_script(sandbox):
    files = {name: name.encode() for name in ("café.txt", "данные/表.txt", f"{'é' * 90}/long.txt")}
    sandbox.unpack(pack_files(files), sandbox.paths.stage)
    assert {name: sandbox.read(f"{sandbox.paths.stage}/{name}") for name in files} == files
