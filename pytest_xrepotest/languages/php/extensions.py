"""Which PHP extensions a source file cannot do without."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, parts, text, walk
from pytest_xrepotest.languages.php.names import Mention, mentions
from pytest_xrepotest.languages.php.syntax import parse

#: How the functions and classes of an extension start, where that is not with its name.
_STARTS = {
    "bcmath": r"bc(add|sub|mul|div|mod|pow|sqrt|comp|scale)",
    "bz2": r"bz(open|read|write|compress|decompress)",
    "dom": r"dom(document|xpath|implementation)$",
    "gd": r"image(create|color|copy|png|jpeg|gif|webp|s[xy]$|destroy|ttf)|gd_info",
    "intl": r"intl|grapheme_|idn_to_|transliterator|(collator|normalizer|numberformatter|messageformatter|locale)$",
    "mbstring": r"mb_",
    "mongodb": r"mongodb\\(driver|bson)\\",
    "oci8": r"oci_",
    "pgsql": r"pg_",
    "soap": r"soap(client|server|header|var|param|fault)$",
    "sockets": r"socket_(create|connect|bind|send|recv|read|write|close)",
    "xsl": r"xsltprocessor$",
    "zip": r"ziparchive$",
    "amqp": r"amqp(connection|channel|exchange|queue)$",
    "gearman": r"gearman(client|worker)$",
    "imagick": r"imagick(draw|pixel)?$",
}
_NAMED_AFTER_THEM = (
    *("apcu", "curl", "dba", "enchant", "exif", "ftp", "gmp", "gnupg", "iconv", "igbinary", "imap", "inotify", "ldap"),
    *("mailparse", "memcache", "memcached", "msgpack", "mysqli", "newrelic", "odbc", "openssl", "pcntl", "pdo"),
    *("posix", "redis", "simplexml", "snmp", "sodium", "sqlite3", "sqlsrv", "ssh2", "tidy", "xmlrpc", "yaml"),
)
_CHECKS = frozenset({"extension_loaded", "function_exists", "class_exists", "is_callable", "defined"})
_RUN_THE_CLASS = frozenset({"object_creation_expression", "scoped_call_expression"})
_DSN = re.compile(r"""\(\s*['"](sqlite|mysql|pgsql|odbc|firebird|dblib|oci|sqlsrv):""")


@dataclass(frozen=True)
class Need:
    extension: str
    #: What the call that shows it may refer to. If a polyfill or a stub defines one, nothing is missing.
    names: tuple[str, ...] = ()


def needs(source: bytes, loaded: Collection[str], required: Collection[str]) -> list[Need]:
    """The extensions that are not loaded, and that the file uses without a check, or refuses to work without.

    `required` are those that composer.json names, which may be unknown here.
    """
    root = parse(source)
    starts = {name: rf"{re.escape(name)}(_|$)" for name in _NAMED_AFTER_THEM} | _STARTS
    starts |= {name: re.escape(name) for name in required if name not in starts}
    missing = {name: re.compile(start, re.IGNORECASE) for name, start in starts.items() if name not in loaded}

    def owner(name: str) -> str | None:
        return next((each for each, start in missing.items() if each == name.lower() or start.match(name)), None)

    found = list(mentions(root))
    checks = list(_checks(root))
    tested = (each.names[-1] for each in found if each.node.parent and each.node.parent.type == "binary_expression")
    optional = {owner(name) for name in (*tested, *(name for name, _ in checks))}
    called = [each.names for each in found if _is_called(each)]
    own = {each.names[0].lower() for each in found if each.declares}
    used = [Need(owner(names[-1]) or "", names) for names in called if own.isdisjoint(map(str.lower, names))]
    demanded = [_demand(name, call, owner(name), loaded) for name, call in checks if _is_a_demand(call)]
    drivers = [] if b"getAvailableDrivers" in source or checks else _pdo_drivers(found)
    return [
        *(each for each in used if each.extension and each.extension not in optional),
        *filter(None, demanded),
        *(Need(each) for each in drivers if each not in loaded),
    ]


def _is_called(mention: Mention) -> bool:
    parent = mention.node.parent
    return not mention.declares and (mention.kind == "function" or bool(parent and parent.type in _RUN_THE_CLASS))


def _checks(root: Node) -> Iterator[tuple[str, Node]]:
    for call in (node for node in walk(root) if node.type == "function_call_expression"):
        if field_text(call, "function").lstrip("\\").lower() in _CHECKS and (
            argument := re.match(r"""\(\s*['"]?\\*([\w\\]+)""", field_text(call, "arguments"))
        ):
            yield argument[1].replace("\\\\", "\\"), call


def _is_a_demand(call: Node) -> bool:
    """`if (!extension_loaded(...)) { throw ... }`, in a constructor or as the file loads."""
    negation, _, statement, *outer = [*ancestors(call), call, call, call]
    body = statement.child_by_field_name("body")
    if statement.type != "if_statement" or body is None or not text(negation).startswith("!"):
        return False
    first = next(iter(parts(body)), None) if body.type == "compound_statement" else body
    functions = [field_text(each, "name") for each in outer if each.child_by_field_name("parameters")]
    is_always_met = not any(each.type in ("if_statement", "switch_statement", "try_statement") for each in outer)
    return text(first).startswith("throw") and functions in ([], ["__construct"]) and is_always_met


def _demand(name: str, call: Node, owner: str | None, loaded: Collection[str]) -> Need | None:
    if "extension_loaded" in field_text(call, "function").lower():
        return None if name.lower() in loaded else Need(name.lower())
    return Need(owner, (name,)) if owner and "defined" not in field_text(call, "function") else None


def _pdo_drivers(found: list[Mention]) -> Iterator[str]:
    for node in (each.node for each in found if each.names[0].lower() == "pdo" and _is_called(each)):
        if dsn := _DSN.search(text(node.parent)):
            yield f"pdo_{dsn[1]}"
