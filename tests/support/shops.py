"""One small shop in each language: `total` needs a `Cart` and `taxed`, which needs a rate of 19; `receipt` calls it."""

import os
import shutil
import subprocess
from pathlib import Path

from pytest_xrepotest import load_tasks
from pytest_xrepotest.cli import main
from tests.support.cases import read_jsonl

SHOPS = Path(__file__).parent.parent / "fixtures/crawl"
#: A test of `total` that passes.
ANSWERS = {
    "go": 'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {\n'
    '\tif got := Total(Cart{[]int{100}}); got != 119 {\n\t\tt.Fatal("got", got)\n\t}\n}',
    "julia": '@testset "total" begin\n    @test Shop.total(Shop.Cart([100])) == 119\nend',
    "php": "<?php\nclass TillTest extends PHPUnit\\Framework\\TestCase {\n    public function testTotal(): void {\n"
    "        $cart = new Shop\\Cart();\n        $cart->prices = [100];\n"
    "        $this->assertSame(119, (new Shop\\Till())->total($cart));\n    }\n}",
    "python": "from shop.parts import Cart\nfrom shop.till import total\n\n"
    "def test_total():\n    assert total(Cart([100])) == 119",
    "ruby": 'require "shop"\n\nRSpec.describe Till do\n  it { expect(Till.new.total([100])).to eq(119) }\nend',
    "rust": "#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n"
    "    fn adds_up() { assert_eq!(total(&Cart { prices: vec![100] }), 119); }\n}",
}


def copy_shop(language, folder):
    return shutil.copytree(SHOPS / language / "shop", folder / "shop")


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def crawl(output, *arguments):
    assert main(["crawl", *map(str, arguments), "--output", str(output)]) == 0
    return read_jsonl(output)


def names(records):
    return sorted(record["function_name"].lower() for record in records)


def total_task(folder, shop):
    crawl(folder / "tasks.jsonl", shop, "--require-docstring")
    (task,) = load_tasks(folder / "tasks.jsonl")
    return task


def git(folder, *arguments, day="2024-01-01"):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "init.defaultBranch=main")
    dated = {**os.environ, "GIT_AUTHOR_DATE": f"{day}T12:00:00Z"}
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], env=dated, check=True, capture_output=True)
    return done.stdout.decode().strip()


def commit_all(folder, day="2024-01-01"):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Change", day=day)
    return git(folder, "rev-parse", "HEAD")
