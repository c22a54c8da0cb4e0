"""How the go command built a package's tests, from the notes of `drivers/record.sh`."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

NOTES = ("compile", "vet", "external-vet", "link")
_PACKAGE_FILE = re.compile(r"^packagefile ([^=\n]+)=(.*)$", re.MULTILINE)
#: The parts of vet's configuration that have an entry for each import.
_BY_IMPORT = ("ImportMap", "PackageFile", "PackageVetx", "Standard")
#: With any other, vet may report in a way that we would miss.
_VET_KEYS = {
    *_BY_IMPORT,
    *("ID", "Compiler", "Dir", "ImportPath", "GoFiles", "NonGoFiles", "IgnoredFiles", "ModulePath", "ModuleVersion"),
    *("VetxOnly", "VetxOutput", "GoVersion", "SucceedOnTypecheckFailure"),
}


@dataclass(frozen=True)
class Plan:
    goroot: str
    #: Each is a tool with its flags, but for those that name an input or an output.
    compile: Sequence[str]
    vet: Sequence[str]
    link: Sequence[str]
    vet_settings: Mapping[str, Any]
    #: The compiled file of each package that a build has linked.
    archives: Mapping[str, str]
    #: The linker's line with what `debug.ReadBuildInfo` returns.
    build_info: str
    #: What Go has let the package's own files import, and those of its external test package.
    imports: frozenset[str]
    external_imports: frozenset[str]

    def vet_configuration(
        self, path: str, files: Sequence[str], imports: Collection[str], built: Mapping[str, str]
    ) -> bytes:
        """`built` has the packages of this build, each with the stem of its archive and of its facts."""
        tables = {
            key: {each: self.vet_settings[key][each] for each in imports if each in self.vet_settings[key]}
            for key in _BY_IMPORT
        }
        for each in built.keys() & imports:
            tables["ImportMap"][each] = each
            tables["PackageFile"][each], tables["PackageVetx"][each] = f"{built[each]}.a", f"{built[each]}.facts"
        own = {"ID": path, "ImportPath": path, "GoFiles": files, "VetxOutput": f"{built[path]}.facts"}
        return json.dumps({**self.vet_settings, **tables, **own, "IgnoredFiles": []}).encode()


def plan_of(notes: Mapping[str, bytes | None], earlier: Plan | None) -> Plan | None:
    """What `earlier` knows of imports is kept. None for a build that failed, or that took more than these tools."""
    read = {name: note.decode(errors="replace").split("\n", 2) for name, note in notes.items() if note}
    if not read.keys() >= {"compile", "vet", "link"}:
        return None
    compiler, vet, linker = (read[name][1].split("\t")[:-1] for name in ("compile", "vet", "link"))
    inside = json.loads(read["vet"][2])
    outside = json.loads(read["external-vet"][2]) if "external-vet" in read else {}
    vetted = [earlier.vet_settings if earlier else {}, outside, inside]
    tables = {key: {path: each[key][path] for each in vetted for path in each.get(key) or ()} for key in _BY_IMPORT}
    # Go leaves `-complete` out for cgo and assembly.
    is_plain = "-complete" in compiler and "-embedcfg" not in compiler and "-pack" in compiler
    if not is_plain or inside.keys() - _VET_KEYS or any(path != real for path, real in tables["ImportMap"].items()):
        return None
    flags = _without(compiler[: compiler.index("-pack")], "-o", "-p", "-trimpath", "-buildid", "-importcfg")
    imports = frozenset(inside["ImportMap"]).union(earlier.imports if earlier else ())
    return Plan(
        goroot=read["link"][0],
        compile=[flag for flag in flags if flag != "-complete" and not flag.startswith("-c=")],
        vet=vet[:-1],
        link=_without(linker[:-1], "-o", "-importcfg"),
        vet_settings={**inside, **tables},
        archives={**(earlier.archives if earlier else {}), **dict(_PACKAGE_FILE.findall(read["link"][2]))},
        build_info="".join(re.findall(r"^modinfo .*\n", read["link"][2], re.MULTILINE)),
        imports=imports,
        external_imports=frozenset(tables["ImportMap"]) | {inside["ImportPath"]},
    )


def _without(arguments: Sequence[str], *flags: str) -> list[str]:
    """Each of the flags takes a value, which goes too."""
    return [each for before, each in zip(["", *arguments], arguments, strict=False) if not {before, each} & set(flags)]
