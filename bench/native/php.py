"""`phpunit --log-junit` at the top of the repository, under the image's own php.ini."""

import shlex
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from bench.native.checkout import Checkout
from pytest_xrepotest.environments.tracing import OwnTest

_AUTOLOAD = "composer dump-autoload --no-interaction --no-plugins --no-scripts --ignore-platform-reqs"
# Debian's PHPUnit knows nothing of the project's autoloader.
_DEBIANS = "php -d auto_prepend_file=vendor/autoload.php /usr/bin/phpunit"


def results(checkout: Checkout, traced: Sequence[OwnTest]) -> Iterator[OwnTest]:
    checkout.run(_AUTOLOAD)
    known = {(test.file, test.name) for test in traced}
    # PHPUnit runs nothing if one file does not load, as when it needs a package that could not be installed.
    cases = _cases(checkout) or [
        case for file in sorted({file for file, _ in known}) for case in _cases(checkout, file)
    ]
    for case in cases:
        owner = case.get("class", "").rpartition("\\")[2]
        name = f"{owner}::{case.attrib['name'].partition(' ')[0]}"
        file = case.get("file", "").removeprefix(f"{checkout.root}/")
        if (file, name) not in known:
            # The tracer puts an inherited test in the file of the class that runs it.
            file = next((test.file for test in traced if test.name == name), file)
        tags = {child.tag for child in case}
        yield OwnTest(
            file, name, "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
        )


def _cases(checkout: Checkout, *files: str) -> list[ElementTree.Element]:
    phpunit = "php vendor/bin/phpunit" if checkout.read("vendor/bin/phpunit") else _DEBIANS
    checkout.run(f"rm -f /tmp/junit.xml; {phpunit} --no-coverage --log-junit /tmp/junit.xml {shlex.join(files)}")
    return list(ElementTree.fromstring(checkout.read("/tmp/junit.xml") or "<none/>").iter("testcase"))
