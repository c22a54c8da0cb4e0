"""Git histories with merged pull requests, and the `xrepotest curate` command that reads them."""

import json
from pathlib import Path

from pytest_xrepotest.cli import main
from tests.support.shops import copy_shop, git, write_files

PURPOSE = "Fix the total, which comes out too low for some carts"


def wide(mark, **more):
    """A change that passes the gates on files and layers."""
    names = ("src/shop/a.py", "src/shop/b.py", "src/shop/c.py", "tests/test_a.py", "tests/test_b.py")
    return {**dict.fromkeys(names, f"VALUE = {mark!r}\n"), **more}


class History:
    def __init__(self, parent, language="python"):
        self.folder = copy_shop(language, parent)
        self.git("init")
        self.commit("Open the shop", {})

    def git(self, *arguments, day="2024-01-01"):
        return git(self.folder, *arguments, day=day)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def commit(self, message, files, day="2024-01-01"):
        write_files(self.folder, files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", f"--message={message}", day=day)
        return self.head

    def squash(self, number, files, title=PURPOSE, body="", day="2024-01-01"):
        return self.commit(f"{title} (#{number})\n\n{body}", files, day)

    def merge(self, message, *commits):
        """Each commit is a message and files. The main branch moves on while they are written."""
        self.git("switch", "--force-create", "topic")
        for commit in commits:
            self.commit(*commit)
        self.git("switch", "main")
        self.commit("Meanwhile", {"meanwhile.txt": self.head})
        self.git("merge", "--no-ff", f"--message={message}", "topic", day="2025-01-01")
        return self.head


def curate(*arguments, status=0):
    assert main(["curate", *map(str, arguments)]) == status


def written(name):
    return json.loads(Path("output", f"{name}.json").read_text())


def harvest(*arguments, status=0):
    """The tasks by id."""
    curate("harvest", *arguments, status=status)
    return (
        {task["instance_id"]: task for task in written("raw_tasks")} if Path("output/raw_tasks.json").exists() else {}
    )


def drops(name="dropped_prs"):
    return {drop["instance_id"] or drop["repo"]: (drop["gate"], drop["reason"]) for drop in written(name)}
