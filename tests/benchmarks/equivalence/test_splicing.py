import pytest

from pytest_xrepotest.languages.python import syntax
from pytest_xrepotest.languages.python.candidates import Candidate
from pytest_xrepotest.languages.python.splicing import spliced, stub
from pytest_xrepotest.protocols import Focal


@pytest.mark.parametrize("step", ["\t", "  ", "    "], ids=["tabs", "two spaces", "four spaces"])
def test_a_stub_and_a_candidate_fit_however_the_file_is_indented(step):
    source = "class A:\n>@staticmethod\n>def f():\n>>return 1\n\n>def g(self):\n>>return 2\n".replace(">", step)
    function, _ = syntax.functions(source.encode())
    stubbed, replaced = {}, {}
    exec(source.replace(function.text, stub(function, 'Says """ and \\n.')), stubbed)
    assert (stubbed["A"].f.__doc__.strip(), stubbed["A"].f()) == ('Says """ and \\n.', None)
    candidate = Candidate('def f():\n    if True:\n        return """a\n  b"""', function)
    exec(spliced(Focal("a.py", source.encode(), function), candidate).source, replaced)
    assert (replaced["A"]().f(), replaced["A"]().g()) == ("a\n  b", 2)
