"""The prompt names what a test will find around it."""

import re

import pytest

from pytest_xrepotest import build_prompt
from pytest_xrepotest.prompts.budget import tokens_in
from tests.support.cases import LANGUAGES
from tests.support.shops import copy_shop, total_task, write_files

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.mark.docker
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.exhaustive("go", "rust", "julia")
def test_the_languages_version_is_named_and_no_test_case_is(tmp_path, language):
    prompt = build_prompt(total_task(tmp_path, copy_shop(language, tmp_path))).user
    assert re.search(rf"(?i)The test runs on {language} \d+\.\d+", prompt)
    assert "OWN_TEST" not in prompt


@pytest.mark.docker
def test_a_budget_drops_the_last_helpers_first_and_never_the_function(tmp_path):
    fixtures = "".join(f"@pytest.fixture\ndef basket_{letter}():\n    return []\n\n" for letter in "abcdef")
    shop = write_files(copy_shop("python", tmp_path), {"tests/conftest.py": f"import pytest\n\n{fixtures}"})
    task = total_task(tmp_path, shop)
    whole = build_prompt(task)
    assert (re.findall(r"basket_(\w)", whole.user), "pytest " in whole.user) == (list("abcdef"), True)
    cut = build_prompt(task, prompt_budget=tokens_in(whole) - 1)
    assert (whole.user.startswith(cut.user.rstrip()), tokens_in(cut) < tokens_in(whole)) == (True, True)
    assert "basket_a" in cut.user
    least = build_prompt(task, prompt_budget=1).user
    assert (task.focal_code in least, "basket" in least) == (True, False)
