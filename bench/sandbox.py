"""What the Docker sandbox itself costs: for each call, and to start and remove a container.

python -m bench.sandbox [--files 3000] [--starts 15]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import docker

from pytest_xrepotest.protocols import Driver, Trial
from pytest_xrepotest.sandbox.docker.container import ContainerSandbox
from pytest_xrepotest.sandbox.docker.engine import connect, create_container, remove_container
from pytest_xrepotest.sandbox.docker.images import Images
from pytest_xrepotest.sandbox.docker.streams import Streams
from pytest_xrepotest.sandbox.limits import Limits
from pytest_xrepotest.store.archives import pack_files

ALLOWED = Limits(memory_mib=2048, build_timeout=60)
DRIVER = Path(__file__).parents[1] / "tests/sandbox/driver.pl"


def calls(client: docker.APIClient, image: str, files: int) -> None:
    """The supervisor's time is read from /proc, so the engine must run on this machine."""
    archive = pack_files({f"{number // 10}/{number}": b"x" * 3000 for number in range(files)})
    with closing(ContainerSandbox(client, image, "repo", len(archive), ALLOWED)) as sandbox:
        repo, tools = sandbox.paths.repo, sandbox.paths.tools
        times = Path(f"/proc/{client.inspect_container(sandbox.container_id)['State']['Pid']}/schedstat")
        sandbox.unpack(archive, repo)
        sandbox.unpack(pack_files({"driver.pl": DRIVER.read_bytes()}), tools)
        sandbox.protect(f"{repo}/0/0")
        driver = Driver(f"exec perl {tools}/driver.pl", serves=True)

        def spent() -> float:
            return int(times.read_text().split()[0]) / 1e9 + time.process_time()

        def show(name: str, work: Callable[[], object], repeats: int = 100, units: int = 1) -> None:
            before = spent()
            for _ in range(repeats):
                work()
            print(f"{name:40}{1000 * (spent() - before) / repeats / units:8.2f} ms")

        def answer() -> None:
            sandbox.write({f"{repo}/0/test": b"x" * 3000})
            sandbox.drive(driver, "1", timeout=60)
            sandbox.reset()

        def trials(code: str, count: int) -> Callable[[], object]:
            return lambda: sandbox.drive(driver, "trials()", timeout=600, trials=[Trial(code, b"y" * 3000)] * count)

        show("the first run", lambda: sandbox.run("exec true", timeout=60), repeats=1)
        show("read", lambda: sandbox.read(f"{repo}/0/0"))
        show("build", lambda: sandbox.build("exec true"))
        show("write, drive and reset", answer)
        show("a trial", trials("1", 200), 1, 200)
        show("a trial that adds to the repository", trials("put('new', 1)", 50), 1, 50)
        show("a trial that changes the repository", trials("put('0/1', 1)", 10), 1, 10)


def starts(client: docker.APIClient, image: str, repeats: int) -> None:
    def bare() -> None:
        container = create_container(client, image, {"network_mode": "none"}, entrypoint=["cat"], stdin_open=True)
        with closing(Streams.of_new(client, container)) as streams:
            streams.write(b"\n")
            streams.read()
            remove_container(client, container)

    def ours() -> None:
        ContainerSandbox(client, image, "repo", 0, ALLOWED).close()

    seconds: dict[Callable[[], None], list[float]] = {bare: [], ours: []}
    for start in [bare, ours] * repeats:
        began = time.perf_counter()
        start()
        seconds[start].append(time.perf_counter() - began)
    for start, taken in seconds.items():
        print(f"{f'start and remove, {start.__name__} (wall time)':40}{1000 * statistics.median(taken):8.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--starts", type=int, default=15)
    arguments = parser.parse_args()
    client = connect()
    image = Images(client, print).ensure_base().id
    calls(client, image, arguments.files)
    if arguments.starts:
        starts(client, image, arguments.starts)


if __name__ == "__main__":
    main()
