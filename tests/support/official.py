"""Stand-ins for XRepoTest's dataset and images, built to their published formats and layout."""

import json
import shutil
import zipfile
from pathlib import Path

from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images, host_certificates
from pytest_xrepotest.store.archives import pack_files, pack_folder, unpack_files
from pytest_xrepotest.store.digests import digest, folder_digest
from pytest_xrepotest.tasks import official

FIXTURES = Path(__file__).parent.parent / "fixtures/official"
IMAGES = "xrepotest-standin-{lang}:latest"
VARIABLES = {
    "go": ["GOPATH=/go", "XREPOTEST_GO_CACHE="],
    "julia": [],
    "php": ["XDEBUG_MODE=coverage"],
    "ruby": ["COVERAGE=true"],
    "rust": ["CARGO_HOME=/usr/local/cargo"],
}
FOCAL_FILES = {
    "go": ["shop-main/shop.go"],
    "julia": ["Shop.jl/src/Shop.jl"],
    "php": ["shop/src/Till.php"],
    "ruby": ["shop/lib/shop.rb", "broken/lib/broken.rb"],
    "rust": ["shop-main/src/lib.rs"],
}


def answer_of(language):
    return f"```{language}\n{(FIXTURES / language / 'answer.txt').read_text()}```"


def base_records(name):
    """As published: Go's lines count from 0, and a folder is not always spelled as in the image."""
    language, offset = Registry([]).language(name), -1 if name == "go" else 0
    sources = {path: (FIXTURES / name / path).read_bytes() for path in FOCAL_FILES[name]}
    found = ((path, function) for path, source in sources.items() for function in language.functions(source))
    return [
        {
            "task_id": task_id,
            "function_name": function.name,
            "file_path": path[0].swapcase() + path[1:] if name in ("go", "rust") else path,
            "focal_code": function.text,
            "file_content": sources[path].decode(),
            "language": name,
            "function_component": {
                "name": function.name,
                "signature": function.signature,
                "start_line": function.start_line + offset,
                "end_line": function.end_line + offset,
            },
            "metadata": dict(function.metadata),
        }
        for task_id, (path, function) in enumerate(found)
    ]


def with_lsp(record):
    place = {"file_path": record["file_path"], "range": {}}
    token = {
        "word": "cents",
        "definition": {**place, "code": "definition of cents"},
        "references": [
            {**place, "code": code} for code in ("a use of cents", "a  use of\ncents", record["focal_code"])
        ],
    }
    arguments = [
        {"name": "euros", "type": "Euros", "definitions": [{"type_name": "Euros", "definition": "type Euros"}]}
    ]
    analysis = {"tokens": [token, {"word": "zero", "definition_error": "timeout"}], "summary": {}}
    enriched = (
        {"argument_definitions_lsp": arguments, "focal_method_analysis": analysis} if not record["task_id"] else {}
    )
    return {
        **record,
        "function_component": {**record["function_component"], **enriched},
        "lsp_extraction": {"status": "ok"},
    }


def with_windows(record, size, retriever):
    """The second window comes from a test, and the record has an id of the retrieval builder's own."""
    windows = [
        {
            "context": f"{retriever} window {rank} of {size} lines for task {record['task_id']}",
            "metadata": [{"fpath_tuple": ["shop", "spec" if rank == 1 else "lib", "a.rb"], "window_size": size}],
            f"{retriever}_score": 1 / (rank + 1),
        }
        for rank in range(20)
    ]
    return {**record, "task_id": f"rag:{record['task_id']}", f"retrieved_contexts_{retriever}": windows}


def dataset():
    files = {}
    for language in official.LANGUAGES:
        records = base_records(language)
        files[official.base_file(language)] = records
        files[official.lsp_file(language)] = list(map(with_lsp, records))
        for size in official.WINDOW_SIZES:
            for retriever in official.RETRIEVERS:
                enriched = [with_windows(record, size, retriever) for record in reversed(records)]
                files[official.rag_file(language, size, retriever)] = enriched
    return {name: "".join(json.dumps(record) + "\n" for record in records).encode() for name, records in files.items()}


def build_image(name, scratch):
    client = connect(patience=600)
    images = Images(client, print)
    recipe = shutil.copytree(FIXTURES / name, scratch / name)
    toolchain = images.ensure(name, Registry([]).language(name).recipe)
    if name == "go":
        _pack_go_module(recipe / "money")
    files = {**unpack_files(pack_folder(recipe)), "host-ca.crt": host_certificates()}
    tag = f"xrepotest-standin-{name}:{digest(toolchain.id, folder_digest(recipe), VARIABLES[name])[:12]}"
    image = images.once(tag, lambda: _install(client, toolchain, files, VARIABLES[name], tag))
    client.tag(image.id, *IMAGES.format(lang=name).split(":"))


def _install(client, toolchain, files, variables, tag):
    """One commit, since each step of a Dockerfile can read the whole of a large image."""
    command = ["sh", "-c", "cd /recipe && sh install.sh && rm -r /recipe"]
    network = client.create_host_config(network_mode="host")
    container = client.create_container(toolchain.id, command, environment=variables, host_config=network)
    try:
        client.put_archive(container, "/", pack_files({f"recipe/{path}": data for path, data in files.items()}))
        client.start(container)
        assert client.wait(container)["StatusCode"] == 0, client.logs(container).decode()
        client.commit(container, *tag.split(":"), changes=["WORKDIR /app", 'CMD ["sh"]'])
    finally:
        client.remove_container(container, force=True)


def _pack_go_module(folder):
    with zipfile.ZipFile(folder / "v1.0.0.zip", "w") as module:
        for name, source in {"go.mod": "v1.0.0.mod", "money.go": "money.go"}.items():
            module.writestr(zipfile.ZipInfo(f"example.com/money@v1.0.0/{name}"), (folder / source).read_bytes())
