"""Makes unit tests of the examples in a file's documentation, which `cargo test` runs too."""

import re
from collections.abc import Iterator
from itertools import groupby

from pytest_xrepotest.languages.kit.manifests import nearest_with, table, table_of
from pytest_xrepotest.protocols import Files, Focal

_DOC_LINE = re.compile(r"\s*//[/!](?!/) ?(.*)")
_BLOCK = re.compile(r"^ *(```+|~~~+)(.*)\n((?:.*\n)*?) *\1", re.MULTILINE)
_RUNS = re.compile(r"rust|should_panic|edition\d+|")
_HIDDEN = re.compile(r"^\s*#( |$)", re.MULTILINE)
_FOR_A_CRATE = re.compile(r"^\s*(#!\[.*|(#\[macro_use\]\s*)?extern crate \w+;)$", re.MULTILINE)


def examples(files: Files, focal: Focal) -> Iterator[str]:
    """Those that stand above the function or name it."""
    manifest = table_of(files, nearest_with(files, focal.path, "Cargo.toml") or ".", "Cargo.toml")
    name = table(manifest, "lib").get("name") or table(manifest, "package").get("name")
    if not name or table(manifest, "lib").get("doctest") is False:
        return
    lines = focal.source.decode(errors="replace").splitlines()
    numbered = ((number, _DOC_LINE.fullmatch(line)) for number, line in enumerate(lines, 1))
    for is_doc, group in groupby(numbered, key=lambda each: bool(each[1])):
        comment = list(group)
        between = lines[comment[-1][0] : focal.function.start_line - 1]
        is_own = comment[-1][0] < focal.function.start_line and all(each.lstrip()[:1] == "#" for each in between)
        for _, tags, code in _BLOCK.findall(
            "".join(f"{found[1]}\n" for _, found in comment if found) if is_doc else ""
        ):
            words = re.split(r"[\s,]+", tags.strip())
            if all(map(_RUNS.fullmatch, words)) and (is_own or re.search(rf"\b{focal.function.name}\b", code)):
                yield _as_test(code, str(name).replace("-", "_"), "should_panic" in words)


def _as_test(example: str, crate: str, panics: bool) -> str:
    code = _FOR_A_CRATE.sub("", _HIDDEN.sub("", example)).strip()
    if not re.search(r"\bfn main\s*\(", code):
        code = f"fn main() -> impl std::process::Termination {{\n{code}\n}}"
    # As a crate of its own, an example has the standard prelude even where the library has not.
    return f"""#[cfg(test)]
mod documented_example {{
    extern crate std;
    use self::std::prelude::v1::*;
    use self::std::{{format, println, vec}};
    use crate as {crate};
    {code}
    #[test]
    {"#[should_panic]" if panics else ""}
    fn runs() {{
        assert!(format!("{{:?}}", std::process::Termination::report(main())).contains("(0)"));
    }}
}}"""
