"""A long log is cut down to the lines that say what went wrong."""

import pytest

from pytest_xrepotest.judge.faults import abridged

FRAMES = {
    "python": '  File "/work/app/deep.py", line {0}, in load\n    import step_{0}\n',
    "ruby": "\tfrom /usr/lib/ruby/3.3.0/rubygems/core_ext/kernel_require.rb:{0}:in `require'\n",
    "php": "#{0} /work/app/vendor/composer/ClassLoader.php({0}): include()\n",
    "julia": " [{0}] include(mod::Module, _path::String)\n   @ Base ./Base.jl:{0}\n",
}


@pytest.mark.parametrize(
    ("language", "cause"),
    [
        ("python", "ModuleNotFoundError: No module named 'cuda'"),
        ("ruby", "cannot load such file -- cuda (LoadError)"),
        ("php", 'PHP Fatal error: Uncaught Error: Class "MongoDB\\Client" not found'),
        ("julia", "ERROR: LoadError: ArgumentError: Package CUDA not found in current path."),
    ],
)
def test_the_cause_is_kept_from_the_middle_of_a_long_traceback(language, cause):
    frames = "".join(FRAMES[language].format(number) for number in range(1, 200))
    assert abridged(f"it does not load\n{frames}{cause}\n{frames}") == f"it does not load: {cause}"


def test_a_log_that_names_no_cause_gives_its_last_lines():
    assert abridged("it stopped:\none\ntwo\nthree") == "it stopped: two | three"
