"""The rules by which R2E picks functions and methods."""

import ast
import re
from collections.abc import Callable, Collection

from pytest_xrepotest.languages.kit.syntax import ancestors
from pytest_xrepotest.languages.python.candidates import parsed
from pytest_xrepotest.protocols import Function

_DOCSTRING_WORDS = {"test", "transformer", "training", "http", "https", "todo"}
_NAME_STARTS = ("test", "train_", "main", "demo", "example", "render_pep", "_init")
_CODE_WORDS = {
    *("demo", "gcp", "s3", "aws", "openai", "cuda", "cuda_visible_devices", "gpu", "nvidia", "triton", "tensorflow"),
    *("scheduler", "async", "job", "do_not_import", "do_not_run", "do_not_call", "plt", "plot", "matplotlib"),
    *("seaborn", "plotly", "argparse", "main", "multiprocess", "multiprocessing", "pool", "processpool"),
    *("threadpool", "joblib", "pebble"),
}
_TOO_MANY_LINES = {False: 25, True: 20}


def _dunder(function: ast.FunctionDef, is_method: bool) -> str | None:
    return "starts with two underscores" if function.name.startswith("__") else None


def _docstring(function: ast.FunctionDef, is_method: bool) -> str | None:
    return None if ast.get_docstring(function) else "no docstring"


def _signature(function: ast.FunctionDef, is_method: bool) -> str | None:
    returns = [each.value for each in function.body if isinstance(each, ast.Return)]
    if not is_method and not any(isinstance(each, ast.arg) for each in ast.walk(function.args)):
        return "no parameter"
    if not is_method and not returns:
        return "no return directly in its body"
    constants = sum(isinstance(each, ast.Constant) for each in returns)
    return "returns constants" if 3 * constants > 2 * len(returns) else None


def _keywords(function: ast.FunctionDef, is_method: bool) -> str | None:
    names = {each.id for each in ast.walk(function) if isinstance(each, ast.Name)}
    constants = {str(each.value) for each in ast.walk(function) if isinstance(each, ast.Constant)}
    is_avoided = (
        function.name.startswith(_NAME_STARTS)
        or _DOCSTRING_WORDS.intersection(re.findall(r"\w+", (ast.get_docstring(function) or "").lower()))
        or _CODE_WORDS.intersection(map(str.lower, names | constants))
    )
    return "has a word that R2E avoids" if is_avoided else None


def _wrapper(function: ast.FunctionDef, is_method: bool) -> str | None:
    allowed = ("staticmethod", "classmethod") if is_method else ()
    if any(ast.unparse(each) not in allowed for each in function.decorator_list):
        return "has a decorator"
    _, *later = map(ast.unparse, function.body)
    delegates = len(later) <= 2 and all(word in each for word, each in zip(("self.", "return"), later, strict=False))
    return "only wraps other code" if (delegates if is_method else len(later) < 2) else None


def _lines(function: ast.FunctionDef, is_method: bool) -> str | None:
    body, most = function.body[ast.get_docstring(function) is not None :], _TOO_MANY_LINES[is_method]
    return f"{most} lines or more" if sum(ast.unparse(each).count("\n") + 1 for each in body) >= most else None


#: By the name of R2E's switch, after `--disable_`.
RULES: dict[str, Callable[[ast.FunctionDef, bool], str | None]] = {
    "dunder_methods": _dunder,
    "no_docstring": _docstring,
    "signature_filters": _signature,
    "keyword_filters": _keywords,
    "wrapper_filters": _wrapper,
    "lines_filter": _lines,
}


def fault(function: Function, disabled: Collection[str]) -> str | None:
    """The first reason to drop it."""
    around = [each.type for each in ancestors(function.node) if each.type not in ("decorated_definition", "module")]
    if around not in ([], ["block", "class_definition"]):
        return "not at the top of its file or class"
    tree = parsed(function)
    if not isinstance(tree, ast.FunctionDef):
        return "asynchronous" if tree else "does not parse"
    faults = (rule(tree, bool(around)) for name, rule in RULES.items() if name not in disabled)
    return next(filter(None, faults), None)
