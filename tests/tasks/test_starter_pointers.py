import shutil

import pytest

from pytest_xrepotest import UsageError
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.tasks import LoadingContext
from pytest_xrepotest.tasks.starter import starter_tasks


def test_a_hash_that_no_longer_matches_is_a_clear_error(tmp_path):
    listing = shutil.copytree(shipped("tasks") / "ruby", tmp_path / "ruby") / "tasks.toml"
    listing.write_text(listing.read_text().replace('sha256 = "', 'sha256 = "0ff', 1))
    suite = starter_tasks(
        LoadingContext(Settings(model="empty", lang=["ruby"]), Registry([]).language, None, print), tmp_path
    )
    with pytest.raises(UsageError, match=r"starter task ruby-0: .* is not the code .* Expected the hash 0ff"):
        suite.entries[0].load()
    assert suite.entries[1].load().focal_code.startswith("def ")
