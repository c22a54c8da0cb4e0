"""`xrepotest serve`: give rewards over HTTP."""

import argparse
import socket
from contextlib import closing

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import tell
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.service.judging import WARM, TaskJudge
from pytest_xrepotest.service.messages import read_token
from pytest_xrepotest.service.queue import Queue


def declare(parser: argparse.ArgumentParser) -> None:
    common.add_task_file(parser)
    parser.add_argument("--port", type=common.count, default=8000, help="0 takes any that is free (default: 8000)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    common.add_workers(parser)
    described = "how many answers may wait or be judged at once (default: 1024)"
    parser.add_argument("--queue", type=common.positive, default=1024, metavar="N", help=described)
    described = f"how many sandboxes stay warm beyond one for each worker (default: {WARM})"
    parser.add_argument("--warm", type=common.count, default=WARM, metavar="N", help=described)
    common.add_options(parser, Group.BENCHMARK, Group.TASKS, Group.SELECTION, Group.SANDBOX, Group.SCORING)
    parser.add_argument("--no-mutation", **common.registry().options["mutation"].negating_keywords())


def run(parsed: argparse.Namespace) -> int:
    try:
        import uvicorn

        from pytest_xrepotest.service.app import make_app
        from pytest_xrepotest.service.monitoring import Monitor
    except ImportError as error:
        raise UsageError("the service needs the extra `serve`: pip install 'pytest-xrepotest[serve]'") from error
    token, usual = read_token(), common.registry().spec(parsed.xrepotest_benchmark).pytest_defaults
    selection = common.select(common.settings_from(parsed, {"tasks": "starter", **usual}), tell)
    with _bound(parsed.host, parsed.port) as listener, closing(TaskJudge(selection, parsed.warm)) as judge:
        selection.prepare(entries := selection.entries())
        monitor = Monitor(judge, tell)
        with closing(Queue(monitor.judge, parsed.workers, parsed.queue)) as queue:
            config = uvicorn.Config(make_app(queue, monitor, token), log_level="warning", ws="none", lifespan="off")
            listener.listen(config.backlog)
            host, port = listener.getsockname()[:2]
            tell(f"serving {len(entries)} tasks at http://{f'[{host}]' if ':' in host else host}:{port}")
            server = uvicorn.Server(config)
            try:
                server.run([listener])
            except KeyboardInterrupt:
                # uvicorn finishes the open requests at a signal, and then raises it again.
                if server.force_exit:
                    raise
    return 0


def _bound(host: str, port: int) -> socket.socket:
    """Bound before the images are built, so that a port that is taken is said at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host.strip("[]"), port))
    except (OSError, OverflowError) as error:
        listener.close()
        raise UsageError(f"cannot listen on {host}, port {port}: {error}") from error
    return listener
