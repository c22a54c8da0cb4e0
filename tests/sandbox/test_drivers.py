"""What every sandbox must do for a driver. A request to `driver.pl` is Perl code, whose value it reports."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_xrepotest.protocols import Driver, Trial
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.docker import container
from pytest_xrepotest.store.archives import pack_files
from tests.support.needs import require_on_host
from tests.support.sandboxes import APPTAINER, CHANGES, CHECKOUT, FILES, STATE, open_sandbox

DOCKER = [pytest.mark.docker, pytest.mark.xdist_group("drivers-docker")]
KINDS = {
    "served": pytest.param("served", marks=DOCKER),
    "docker": pytest.param("docker", marks=DOCKER),
    "apptainer": pytest.param("apptainer", marks=[*APPTAINER, pytest.mark.xdist_group("drivers-apptainer")]),
    "bubblewrap": pytest.param("bubblewrap", marks=pytest.mark.xdist_group("drivers-bubblewrap")),
    "bare": pytest.param("bare", marks=pytest.mark.xdist_group("drivers-bare")),
}
everywhere = pytest.mark.parametrize("driving", KINDS.values(), indirect=True)
isolated = pytest.mark.parametrize("driving", list(KINDS.values())[:4], indirect=True)
served = pytest.mark.parametrize("driving", [KINDS["served"]], indirect=True)


class Driving:
    def __init__(self, sandbox, *, serves):
        self.sandbox = sandbox
        self.driver = Driver(f"exec perl {shlex.quote(sandbox.paths.tools)}/driver.pl", serves=serves)

    def drive(self, code, *, timeout=60, source=None, trials=(), **changes):
        trials = [each if isinstance(each, Trial) else Trial(each) for each in trials]
        return self.sandbox.drive(replace(self.driver, **changes), code, timeout=timeout, source=source, trials=trials)

    def value(self, code, **options):
        driven = self.drive(code, **options)
        assert driven.run.ok, driven
        return driven.report.decode().strip()

    def trials(self, *trials, before="", **options):
        driven = self.drive(f"{before}; trials()", trials=trials, **options)
        assert (driven.run.ok, driven.report) == (True, b"ended\n"), driven
        return [lines.decode().strip() for lines in driven.trials]


def shell(command):
    """Perl code whose value is a command's output, on one line."""
    return f"readpipe(pack 'H*', '{command.encode().hex()}') =~ tr/\\n/ /r"


def open_with_driver(kind):
    sandbox = open_sandbox(kind, FILES | CHECKOUT)
    sandbox.unpack(pack_files({"driver.pl": Path(__file__).with_name("driver.pl").read_bytes()}), sandbox.paths.tools)
    sandbox.protect(f"{sandbox.paths.repo}/src/focal")
    return sandbox


@pytest.fixture(scope="module")
def sandboxes():
    opened = {}
    yield opened
    for sandbox in opened.values():
        sandbox.close()


@pytest.fixture
def driving(request, sandboxes):
    kind = request.param.replace("served", "docker")
    if kind != "docker":
        require_on_host("perl")
    if kind not in sandboxes:
        sandboxes[kind] = open_with_driver(kind)
    yield Driving(sandboxes[kind], serves=request.param != "docker")
    sandboxes[kind].reset()
    assert getattr(sandboxes[kind], "server_faults", {}) == {}


@everywhere
def test_a_run_gives_its_report_status_and_log(driving):
    driven = driving.drive("seal('one', $ENV{PWD} =~ s{.*/a repo}{}r); print 'out'; warn qq(err\\n); exit 3")
    assert (driven.report, driven.run.status, driven.run.output) == (b"one\n\n", 3, "outerr\n")
    assert driving.drive("kill SEGV => $$").run.status == 139
    assert driving.value("content('fixture')", cwd=f"{driving.sandbox.paths.repo}/data/b") == "other"


@everywhere
def test_only_lines_with_the_secret_are_sealed(driving):
    code = r"syswrite $channel, qq(forged\nhalf a line); seal('real'); syswrite $channel, qq($secret cut); exit"
    assert driving.drive(code).report == b"real\n"
    assert driving.value("$secret") != driving.value("$secret")


@isolated
def test_the_secret_is_in_no_file_variable_or_command_line(driving):
    places = "/proc/[0-9]*/environ /proc/[0-9]*/cmdline"
    assert driving.value(f"index join('', %ENV, map content($_), glob '{places}'), $secret") == "-1"


@everywhere
def test_later_connections_are_unsealed_and_learn_the_request(driving):
    code = (
        r"my ($other, @line) = dial(); syswrite $other, qq($secret next\n$secret forged\n); $line[0], length $line[1]"
    )
    driven = driving.drive(code, trials=["1"])
    assert (driven.report, driven.trials) == (b"join %d\n" % len(code), [])
    assert [line.split()[1] for line in driven.unsealed.splitlines()] == [b"next", b"forged"]
    assert driving.trials("(dial())[1, 2]") == ["join (dial())[1, 2]"]


@everywhere
def test_a_long_request_arrives_and_a_flood_is_cut(driving):
    assert driving.value(f"length '{'x' * 2_000_000}'") == "2000000"
    driven = driving.drive("seal('x' x 65000) for 1 .. 1000")
    assert limits.CHANNEL_BYTES * 0.9 < len(driven.report) <= limits.CHANNEL_BYTES
    with pytest.raises(ValueError, match="one line"):
        driving.drive("1", trials=["two\nlines"])


@everywhere
def test_a_run_that_never_ends_keeps_what_it_reported_and_spares_the_next(driving):
    driven = driving.drive("seal('began'); trials()", trials=["1", "sleep 1000", "3"], timeout=1.5)
    assert (driven.run.timed_out, driven.report, driven.trials) == (True, b"began\n", [b"1\n", b""])
    assert driving.value("2") == "2"


@everywhere
def test_processor_time_is_the_drivers_and_its_childrens(driving):
    busy = "1 until (times)[0] > 0.2"
    assert driving.drive("trials()", trials=[busy]).cpu_seconds > 0.18
    assert driving.drive("select undef, undef, undef, 0.3").cpu_seconds < 0.18


@everywhere
def test_each_trial_finds_its_source_and_the_builder_keeps_its_own(driving):
    built = driving.sandbox.build(STATE).output
    look = "content('src/focal'), (stat 'src/focal')[9]"
    seen = [line.split() for line in driving.trials(*(Trial(look, each) for each in (b"a", b"b", None, b"longer-one")))]
    assert [content for content, _ in seen] == ["a", "b", "function", "longer-one"]
    assert len({time for _, time in seen}) == 4
    assert driving.value("content('src/focal')", source=b"shown") == "shown"
    assert driving.value("content('src/focal')") == "function"
    assert driving.sandbox.build(STATE).output == built


@everywhere
def test_sources_that_overlap_arrive_whole(driving):
    sources = [b"abab", b"ab", b"ababab", b"ababab", None, b"abXab", b"", b"aaa", b"aa", b"baa"]
    seen = driving.trials(*(Trial("'<' . content('src/focal') . '>'", each) for each in sources))
    assert seen == [f"<{'function' if each is None else each.decode()}>" for each in sources]


@isolated
def test_the_original_is_nowhere_while_another_source_is_shown(driving):
    search = shell(
        "grep -rlx function /work /xrepotest 2>/dev/null | grep -c focal; echo x 2>/dev/null >>src/focal || echo no"
    )
    assert driving.trials(Trial(search, b"mutant")) == ["0 no"]
    assert driving.trials(Trial(search)) != ["0 no"]


@everywhere
def test_each_change_to_the_repository_is_undone_for_the_next_trial_and_run(driving):
    state = shell(f"({STATE}; find . -type f -links +1) | cksum")
    changes = [
        *CHANGES,
        "touch new",
        "ln main.txt twin && echo x >>twin && rm twin",
        "mkdir -p src/a/b && chmod 0 src/a",
    ]
    steps = [step for change in changes for step in (shell(f"{change} && echo done"), state)]
    first, *later = driving.trials(state, *steps)
    assert dict(zip(changes, zip(later[::2], later[1::2], strict=True), strict=True)) == dict.fromkeys(
        changes, ("done", first)
    )
    assert driving.value(state) == first


@isolated
def test_a_test_can_keep_no_note_for_the_next_trial(driving):
    out = driving.sandbox.paths.out
    places = ("/tmp/note", "$HOME/note", "/dev/shm/note", "/dev/mqueue/note", f"{out}/note")
    listing = f"ls {' '.join(places)} 2>/dev/null; cat /proc/sysvipc/* | grep -v key; grep -l '^sleep$' /proc/*/comm"
    notes = [f"touch {place}" for place in places] + ["ipcmk -M 64", "ipcmk -Q", "ipcmk -S 1"]
    notes += ["setsid sleep 1000 >/dev/null 2>&1 & until grep -q sleep /proc/$!/comm; do :; done"]
    steps = [step for note in notes for step in (shell(f"({note}) >/dev/null; {listing}"), shell(listing))]
    seen = driving.trials(*steps)
    assert all(seen[::2]), seen
    assert dict(zip(notes, seen[1::2], strict=True)) == dict.fromkeys(notes, "")


@isolated
def test_a_test_can_keep_no_note_in_times_or_open_files(driving):
    same_times = 'my @times = map { (stat)[8] } qw(main.txt deep/er.txt); "@times"'
    first, _, later = driving.trials(same_times, "sleep 1; content('main.txt')", same_times)
    assert first == later
    flags = "map { 0 + fcntl STDOUT, $_, 0 } 3, 11"
    mark = f"fcntl STDOUT, 4, 2048; fcntl STDOUT, 10, 7; {flags}"
    assert driving.trials(flags, mark, flags) == ["1 0", "2049 7", "1 0"]
    assert [driving.value(mark), driving.value(flags)] == ["2049 7", "1 0"]


@everywhere
def test_no_trial_inherits_what_a_test_set_for_the_driver(driving):
    seen = driving.trials("getpriority 0, 0", "setpriority 0, getppid, 19", "getpriority 0, 0")
    assert seen[1] == "1"
    assert "19" not in seen


@everywhere
def test_trials_start_from_the_files_that_the_driver_made(driving):
    before = "mkdir qq($ENV{TMPDIR}/own); put(qq($ENV{TMPDIR}/own/file), 'kept'); put('made', 'too'); unlink 'main.txt'"
    look = "map content($_), qq($ENV{TMPDIR}/own/file), qq($ENV{TMPDIR}/own/new), 'made', 'main.txt'"
    spoil = "put($_, 'spoilt') for qq($ENV{TMPDIR}/own/file), qq($ENV{TMPDIR}/own/new), 'made', 'main.txt'"
    assert driving.trials(look, spoil, look, before=before)[::2] == ["kept none too none"] * 2
    assert driving.value(look) == "none none none source"


@everywhere
def test_a_test_sees_whatever_the_builder_did_last(driving):
    sandbox, steps = driving.sandbox, []
    steps += ["mkdir -p new/deep/vendor && echo 1 >new/deep/vendor/a && echo 2 >new/b", "mv new old", "echo 3 >>old/b"]
    steps += ["chmod 700 old/b", "mv old/deep/vendor old/deep/own", "rm -r old/deep && ln -s b old/deep", "rm -r old"]
    state = "find . ! -type d -printf '%p %y %m %T@ %l ' -exec cat {} \\; -printf '\\n' | sort"
    for step in steps:
        built = sandbox.build(f"{step} && {state}")
        assert (built.ok, driving.value(shell(state))) == (True, built.output.replace("\n", " ").strip()), step


@served
def test_a_server_loads_once_and_never_what_was_written(driving):
    sandbox, env = driving.sandbox, {"LOAD": "print 'loaded '; rand, map content($_), qw(main.txt answer src/focal)"}
    sandbox.write({f"{sandbox.paths.repo}/{name}": b"model's" for name in ("main.txt", "answer")})
    built = sandbox.build(STATE).output
    first, later = (driving.drive("$loaded, content('answer')", env=env, source=b"mutant") for _ in range(2))
    assert first.report == later.report
    assert first.report.split()[1:] == [b"source", b"none", b"function", b"model's"]
    assert first.run.output == later.run.output == "loaded "
    assert sandbox.build(STATE).output == built


@served
def test_a_forked_run_has_the_rights_and_limits_of_a_cold_one(driving):
    facts = "grep -E '^(Uid|Gid|Groups|Cap[IPEA]|NoNew|SigBlk|Umask)' /proc/$$/status; cat /proc/$$/limits; env; nice"
    assert driving.value(shell(facts)) == driving.value(shell(facts), serves=False)
    assert driving.value("kill(0, getppid), 0 + -r '/proc/' . getppid . '/mem'") == "0 0"
    assert driving.trials("0 + open my $memory, '<', '/proc/' . getppid . '/mem'") == ["0"]
    assert driving.value("$loaded", env={"LOAD": "content('/proc/self/status') =~ /CapPrm:\\s0*(\\w+)/"}) == "80"


@served
def test_each_run_starts_from_the_files_that_its_server_made(driving):
    env = {"LOAD": "put('/tmp/own', 'kept')"}
    assert [driving.value("content('/tmp/own'), put('/tmp/own', 'x')", env=env) for _ in range(2)] == ["kept 1"] * 2
    assert driving.value("content('/tmp/own')") == "none"


@served
def test_few_servers_are_kept_and_one_that_died_is_started_again(driving):
    def server(number, load=""):
        return driving.value("getppid", env={"LOAD": f"{number}; {load}"})

    first = [server(number) for number in range(5)]
    assert [server(number) == first[number] for number in (4, 3, 2, 1, 0)] == [True] * 4 + [False]
    mortal = {"LOAD": "$SIG{CHLD} = sub { exit if -e '/tmp/end' }"}
    before = driving.value("getppid", env=mortal)
    assert driving.drive("put('/tmp/end', 1)", env=mortal).run.status == 137
    assert driving.value("getppid", env=mortal) not in (before, "1")


@served
@pytest.mark.parametrize(
    ("load", "fault"),
    [
        ("$< or exit", "did not get ready"),
        ("$< or put('main.txt', 'changed')", "changed a file"),
        ("$< or syscall SHMAT, 0 + shmget(0, 4096, 0600), 0, 0", "shared memory"),
    ],
)
def test_a_server_that_cannot_serve_gives_way_to_cold_starts(driving, load, fault):
    shmat = "30" if driving.sandbox.build("uname -m").output == "x86_64\n" else "196"
    env = {"LOAD": load.replace("SHMAT", shmat)}
    assert [driving.value("getppid, content('main.txt')", env=env) for _ in range(2)] == ["1 source"] * 2
    assert fault in driving.sandbox.server_faults.popitem()[1]


@pytest.mark.docker
def test_idle_servers_take_none_of_a_tests_memory():
    sandbox = open_with_driver("docker")
    try:
        driving, hold = Driving(sandbox, serves=True), "vec(our $held, 7e8, 8) = 1"
        server = driving.value("getppid", env={"LOAD": hold})
        assert driving.value(hold) == "1"
        assert driving.value("getppid", env={"LOAD": hold}) == server
    finally:
        sandbox.close()


@isolated
def test_each_trial_can_serve_on_the_same_port_of_localhost(driving):
    serve = (
        "require IO::Socket::INET; my $server = IO::Socket::INET->new(LocalAddr => 'HOST:8123', Listen => 1) or die $!;"
        "my $client = IO::Socket::INET->new('127.0.0.1:8123'); close $server->accept; close $client"
    )
    host = "localhost" if hasattr(driving.sandbox, "container_id") else "127.0.0.1"
    assert driving.trials(*[serve.replace("HOST", host)] * 2) == ["1", "1"]


@served
@pytest.mark.parametrize("file", ["new", "main.txt"])
def test_a_full_disk_or_a_deep_tree_is_undone_too(driving, file):
    fill = shell(f"head -c {2 * limits.DISK_BYTES} /dev/zero 2>/dev/null >>{file} || echo full")
    deep = "for my $top ($ENV{PWD}, '/tmp') { chdir $top; mkdir 'd' and chdir 'd' for 1 .. 3000 } 'deep'"
    look = "grep({ -e } 'new', 'd', '/tmp/d'), length content('src/focal')"
    trials = [Trial(fill, b""), Trial(look, b"x" * 99999), Trial(deep), Trial(look)]
    assert driving.trials(*trials) == ["full", "99999", "deep", "8"]
    assert [driving.value(fill, source=b""), driving.value(look)] == ["full", "8"]


@isolated
def test_a_protected_file_in_a_dependency_is_shown_and_put_back(driving):
    sandbox, look = driving.sandbox, "content('src/vendor/library')"
    built = sandbox.build(STATE).output
    sandbox.protect(f"{sandbox.paths.repo}/src/vendor/library")
    try:
        trials = [Trial(f"unlink 'main.txt'; {look}", b"first"), Trial(look), Trial(look, b"last")]
        assert driving.trials(*trials) == ["first", "dependency", "last"]
    finally:
        sandbox.protect(f"{sandbox.paths.repo}/src/focal")
    assert sandbox.build(STATE).output == built


@served
def test_a_driver_keeps_its_working_folder_when_the_copy_is_made_anew(driving):
    trials = ["put('fixture', 'spoilt')", "content('fixture')"]
    assert driving.trials(*trials, cwd=f"{driving.sandbox.paths.repo}/./data/a/") == ["6", "first"]


@pytest.mark.docker
def test_without_inotify_the_copy_is_made_anew_each_time(monkeypatch):
    blind = container.program().replace("call('inotify_init1', $NONBLOCK_AND_CLOEXEC)", "-1")
    assert blind != container.program()
    monkeypatch.setattr(container, "program", lambda: blind)
    sandbox = open_with_driver("docker")
    try:
        driving, look = Driving(sandbox, serves=True), "map content($_), qw(main.txt new made src/focal)"
        trials = [Trial("put($_, 1) for qw(main.txt new made)", b"one"), Trial(look, b"two")]
        assert driving.trials(*trials, before="put('made', 'kept')")[1] == "source none kept two"
        sandbox.write({f"{sandbox.paths.repo}/main.txt": b"written"})
        assert (driving.value(look), sandbox.server_faults) == ("written none none function", {})
    finally:
        sandbox.close()
