"""One repository's install neither holds up a `Judge` nor fails for ever."""

import secrets
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_xrepotest import HarnessError, Judge, Outcome, load_tasks
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from tests.support.project import Project, spec

pytestmark = pytest.mark.docker


def test_other_threads_go_on_during_an_install_and_a_failed_one_is_tried_again(tmp_path):
    name = f"sums{secrets.token_hex(4)}"
    plain, installing = (Project(tmp_path / each) for each in ("plain", "installing"))
    with socket.create_server(("127.0.0.1", 0)) as server, Judge() as judge, ThreadPoolExecutor(2) as pool:
        server.settimeout(300)
        step = f"ruby -rsocket -e 'exit TCPSocket.new(*%w[127.0.0.1 {server.getsockname()[1]}]).read.to_i'"
        installing.write("repos/sums/xrepotest.toml", f'before_install = "{step}"')
        (installing.folder / "repos/sums").rename(installing.folder / "repos" / name)
        installing.write(
            "tasks.jsonl", (installing.folder / "tasks.jsonl").read_text().replace("sums/lib", f"{name}/lib")
        )
        free, waiting = (
            load_tasks(at / "tasks.jsonl", repos=at / "repos")[0] for at in (plain.folder, installing.folder)
        )

        first = pool.submit(judge.judge, waiting, spec(0))
        with server.accept()[0] as install:
            assert pool.submit(judge.judge, free, spec(0)).result(timeout=300).outcome is Outcome.PASSED
            install.sendall(b"7")
        with pytest.raises(HarnessError, match="failed with status 7"):
            first.result()

        second = pool.submit(judge.judge, waiting, spec(0))
        server.accept()[0].close()
        assert second.result().outcome is Outcome.PASSED
    Images(connect(), print).prune(lambda tag: name in tag)
