"""A private registry on loopback, behind TLS and a password, with a package `money` in each manager's own format."""

import base64
import gzip
import hashlib
import io
import json
import ssl
import threading
import zipfile
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

from pytest_xrepotest.sandbox.docker.images import host_certificates
from pytest_xrepotest.store.archives import pack_files

PASSWORD = "s3cret-0f-the-registry"
_ACCEPTED = (f"Basic {base64.b64encode(f'me:{PASSWORD}'.encode()).decode()}", f"Bearer {PASSWORD}", PASSWORD)
# The second is the id of the General registry, which Pkg would otherwise fetch from GitHub.
_MONEY_UUID, _REGISTRY_UUID = "0b6c8f0e-52f1-4c7e-8a11-2f0d6d1f0a02", "23338594-aafe-5451-b93e-139f81909106"


class PrivateRegistry(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1", "localhost").configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.certificates = folder / "trusted.pem"
        self.certificates.write_bytes(host_certificates() + authority.cert_pem.bytes())
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"https://{self.host}"
        self.files, self.served = {}, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path)
        status = 401 if self.headers["Authorization"] not in _ACCEPTED else 404 if content is None else 200
        body = b"" if status != 200 else content if isinstance(content, bytes) else content.encode()
        if status == 200:
            self.server.served.append(self.path)
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@dataclass
class Customer:
    """A repository whose function `price` gives 100 times its argument, with the registry's help."""

    files: dict
    answer: str
    variables: dict = field(default_factory=dict)
    #: By their path in the home folder.
    secret_files: dict = field(default_factory=dict)


def _zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _tar_gz(files):
    return gzip.compress(pack_files({name: text.encode() for name, text in files.items()}))


def _git_hash(kind, content):
    return hashlib.sha1(b"%s %d\0%s" % (kind, len(content), content)).digest()


def _tree_hash(files):
    entries = []
    for name in {path.partition("/")[0] for path in files}:
        inside = {path.partition("/")[2]: text for path, text in files.items() if path.startswith(f"{name}/")}
        digest = bytes.fromhex(_tree_hash(inside)) if inside else _git_hash(b"blob", files[name].encode())
        entries.append(
            (name + "/" * bool(inside), b"%s %s\0%s" % (b"40000" if inside else b"100644", name.encode(), digest))
        )
    return _git_hash(b"tree", b"".join(entry for _, entry in sorted(entries))).hex()


def _go_sum(files):
    listing = "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in sorted(files.items()))
    return f"h1:{base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()}"


def python(registry):
    wheel = {
        "money.py": "def cents(euros):\n    return 100 * euros\n",
        "money-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: money\nVersion: 1.0\n",
        "money-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "money-1.0.dist-info/RECORD": "",
    }
    name = "/money-1.0-py3-none-any.whl"
    registry.files = {"/simple/money/": f'<a href="{name}">{name[1:]}</a>', name: _zip(wheel)}
    return Customer(
        {
            "requirements.txt": "money\n",
            "till.py": "import money\n\ndef price(euros):\n    return money.cents(euros)\n",
        },
        "from till import price\n\ndef test_price():\n    assert price(2) == 200",
        # Debian's pip cannot check a certificate against an address.
        {"PIP_INDEX_URL": f"https://me:{PASSWORD}@localhost:{registry.server_port}/simple"},
    )


def go(registry):
    manifest, source = (
        "module example.org/money\n",
        "package money\n\nfunc Cents(euros int) int { return 100 * euros }\n",
    )
    module = {"example.org/money@v1.0.0/go.mod": manifest, "example.org/money@v1.0.0/money.go": source}
    served = {"info": '{"Version": "v1.0.0"}', "mod": manifest, "zip": _zip(module)}
    registry.files = {f"/example.org/money/@v/v1.0.0.{kind}": content for kind, content in served.items()}
    sums = (
        f"example.org/money v1.0.0 {_go_sum(module)}\nexample.org/money v1.0.0/go.mod {_go_sum({'go.mod': manifest})}\n"
    )
    return Customer(
        {
            "go.work": "go 1.22\n\nuse (\n\t./till\n\t./fees\n)\n",
            "fees/go.mod": "module example.org/fees\n\ngo 1.22\n",
            "fees/fees.go": "package fees\n\nconst Flat = 0\n",
            "till/go.mod": "module example.org/till\n\ngo 1.22\n\nrequire example.org/money v1.0.0\n",
            "till/go.sum": sums,
            "till/till.go": 'package till\n\nimport (\n"example.org/fees"\n"example.org/money"\n)\n\n'
            "func price(euros int) int { return money.Cents(euros) + fees.Flat }\n",
        },
        'package till\n\nimport "testing"\n\nfunc TestPrice(t *testing.T) { if price(2) != 200 { t.Fail() } }',
        {"GOPROXY": registry.url},
        {".netrc": f"machine {registry.host} login me password {PASSWORD}\n"},
    )


def rust(registry):
    package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    source = "pub fn cents(euros: i64) -> i64 { 100 * euros }\n"
    crate = _tar_gz({"money-1.0.0/Cargo.toml": package.format("money"), "money-1.0.0/src/lib.rs": source})
    listed = {"name": "money", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    registry.files = {
        "/config.json": json.dumps({"dl": f"{registry.url}/crates", "auth-required": True}),
        "/mo/ne/money": json.dumps(listed),
        "/crates/money/1.0.0/download": crate,
    }
    return Customer(
        {
            "Cargo.toml": '[workspace]\nmembers = ["till", "fees"]\nresolver = "2"\n\n'
            '[workspace.dependencies]\nmoney = { version = "1", registry = "acme" }\n',
            "fees/Cargo.toml": package.format("fees"),
            "fees/src/lib.rs": "pub const FLAT: i64 = 0;\n",
            "till/Cargo.toml": package.format("till")
            + '[dependencies]\nmoney.workspace = true\nfees.path = "../fees"\n',
            "till/src/lib.rs": "pub fn price(euros: i64) -> i64 {\n    money::cents(euros) + fees::FLAT\n}\n",
        },
        "#[test]\nfn prices() { assert_eq!(price(2), 200); }",
        {"CARGO_REGISTRIES_ACME_INDEX": f"sparse+{registry.url}/", "CARGO_REGISTRIES_ACME_TOKEN": PASSWORD},
    )


def php(registry):
    package = {"name": "acme/money", "version": "1.0.0", "autoload": {"files": ["money.php"]}}
    listed = {**package, "dist": {"type": "zip", "url": f"{registry.url}/money.zip"}}
    registry.files = {
        "/packages.json": json.dumps({"packages": {"acme/money": {"1.0.0": listed}}}),
        "/money.zip": _zip(
            {"composer.json": json.dumps(package), "money.php": "<?php function cents($e) { return 100 * $e; }"}
        ),
    }
    manifest = {
        "require": {"acme/money": "^1"},
        "repositories": [{"type": "composer", "url": registry.url}, {"packagist.org": False}],
        "autoload": {"classmap": ["src"]},
    }
    return Customer(
        {
            "composer.json": json.dumps(manifest),
            "src/Till.php": "<?php\nclass Till {\n static function price($euros) {\n  return cents($euros);\n }\n}\n",
        },
        "<?php\nclass PriceTest extends PHPUnit\\Framework\\TestCase {\n"
        "    function testPrice() { $this->assertSame(200, Till::price(2)); }\n}",
        {"COMPOSER_AUTH": json.dumps({"http-basic": {registry.host: {"username": "me", "password": PASSWORD}}})},
    )


def ruby(registry):
    about = (
        "--- !ruby/object:Gem::Specification\nname: money\nversion: !ruby/object:Gem::Version\n  version: '1.0'\n"
        "platform: ruby\nauthors: [Acme]\nsummary: Money\nfiles: [lib/money.rb]\nrequire_paths: [lib]\n"
        "dependencies: []\nspecification_version: 4\nrubygems_version: 3.0.0\ndate: 2024-01-01 00:00:00 Z\n"
    )
    data = _tar_gz({"lib/money.rb": "def cents(euros) = 100 * euros\n"})
    gem = pack_files({"metadata.gz": gzip.compress(about.encode()), "data.tar.gz": data})
    info = f"---\n1.0 |checksum:{hashlib.sha256(gem).hexdigest()}\n"
    versions = f"created_at: 2024-01-01T00:00:00Z\n---\nmoney 1.0 {hashlib.md5(info.encode()).hexdigest()}\n"
    registry.files = {"/versions": versions, "/info/money": info, "/gems/money-1.0.gem": gem}
    return Customer(
        {
            "Gemfile": f'source "{registry.url}"\ngem "money"\n',
            "lib/till.rb": 'require "money"\n\ndef price(euros)\n  cents(euros)\nend\n',
        },
        'require "till"\n\nRSpec.describe "price" do\n  it { expect(price(2)).to eq(200) }\nend',
        {"BUNDLE_127__0__0__1": f"me:{PASSWORD}"},
    )


def julia(registry):
    named = f'name = "Money"\nuuid = "{_MONEY_UUID}"\n'
    package = {
        "Project.toml": named + 'version = "1.0.0"\n',
        "src/Money.jl": "module Money\ncents(euros) = 100euros\nend\n",
    }
    index = {
        "Registry.toml": f'name = "General"\nuuid = "{_REGISTRY_UUID}"\n'
        f'[packages]\n{_MONEY_UUID} = {{ name = "Money", path = "M" }}\n',
        "M/Package.toml": named + f'repo = "{registry.url}/money.git"\n',
        "M/Versions.toml": f'["1.0.0"]\ngit-tree-sha1 = "{_tree_hash(package)}"\n',
    }
    place = f"/registry/{_REGISTRY_UUID}/{_tree_hash(index)}"
    registry.files = {
        "/registries": f"{place}\n",
        place: _tar_gz(index),
        f"/package/{_MONEY_UUID}/{_tree_hash(package)}": _tar_gz(package),
    }
    return Customer(
        {
            "Project.toml": f'name = "Till"\nuuid = "{_MONEY_UUID[:-1]}9"\n[deps]\nMoney = "{_MONEY_UUID}"\n',
            "src/Till.jl": "module Till\nimport Money\nprice(euros) = Money.cents(euros)\nend\n",
        },
        '@testset "price" begin\n    @test Till.price(2) == 200\nend',
        {"JULIA_PKG_SERVER": registry.url},
        {f".julia/servers/{registry.host.replace(':', '_')}/auth.toml": f'access_token = "{PASSWORD}"\n'},
    )
