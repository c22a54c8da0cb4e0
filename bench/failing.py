"""Time and the controller's peak memory when every item of a very large run fails.

python -m bench.failing [--tasks 36420] [PYTEST OPTION]...

The tasks are those of bench.scale.
Nothing is judged: each gets a reply, a test and a log of about 2 KB each.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from bench import scale
from bench.common import summary_in, timed_pytest
from tests.support import crowd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10 * sum(scale.TASKS.values()))
    given, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        checkout = Path(scratch)
        (file,) = scale.generate(checkout, {"ruby": given.tasks})
        scale.lay_out_ruby_repository(checkout, file)
        (checkout / "conftest.py").write_text(scale.PEAK_MEMORY)
        shutil.copy(crowd.__file__, checkout)
        suite = ("--xrepotest-tasks=official", "--xrepotest-repos=repos", "--lang=ruby", "--xrepotest-cache=off")
        written = ("--xrepotest-out=data", "--junitxml=junit.xml", "--xrepotest-html=report.html")
        seconds = timed_pytest(
            checkout,
            "-p",
            "crowd",
            "--xrepotest-model=wordy",
            "--xrepotest-no-mutation",
            *suite,
            *written,
            *options,
            expect=1,
        )
        sizes = {name: round((checkout / name).stat().st_size / 1e6) for name in ("junit.xml", "report.html")}
        print(f"{summary_in(checkout)['outcomes']} in {seconds:.0f} s; MB of files: {sizes}")
        print("peak MB:", scale.peaks_in(checkout))


if __name__ == "__main__":
    main()
