"""Images, built from their recipes on first use and tagged with the recipe's hash."""

import io
import os
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import certifi
import docker
import docker.errors
from filelock import BaseFileLock, FileLock

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.sandbox.docker.engine import engine_faults
from pytest_xrepotest.sandbox.progress import Progress, heartbeat
from pytest_xrepotest.store.archives import pack_files, pack_folder, unpack_files
from pytest_xrepotest.store.digests import digest, folder_digest
from pytest_xrepotest.store.folders import shipped, user_cache

_LABEL = "xrepotest.image"
_OFFICIAL_DEBIAN = "debian:trixie-slim"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@dataclass(frozen=True)
class Image:
    tag: str
    id: str
    size: int
    architecture: str = ""
    labels: Mapping[str, str] = field(default_factory=dict, compare=False)
    variables: Mapping[str, str] = field(default_factory=dict, compare=False)


def base_tag() -> str:
    recipes = shipped("images")
    return f"xrepotest-base:{digest(folder_digest(recipes / 'base'), folder_digest(recipes / 'bootstrap'))[:12]}"


def bootstrap_tag() -> str:
    return base_tag().replace("-base:", "-debian:")


def tag_for(name: str, recipe: Path) -> str:
    return f"xrepotest-{name}:{digest(base_tag(), folder_digest(recipe))[:12]}"


def lock_for(tag: str) -> BaseFileLock:
    """Held by the process that makes the image."""
    return FileLock(user_cache() / "locks" / digest(tag)[:16])


class Images:
    def __init__(self, client: docker.APIClient, progress: Progress) -> None:
        self.client = client
        self.progress = progress

    @cached_property
    def architecture(self) -> str:
        with engine_faults("asking for its architecture"):
            return str(self.client.version()["Arch"])

    def find(self, tag: str) -> Image | None:
        with engine_faults(f"looking for {tag}"):
            try:
                details = self.client.inspect_image(tag)  # type: ignore[no-untyped-call]
            except docker.errors.ImageNotFound:
                return None
        config = details.get("Config") or {}
        variables = dict(each.split("=", 1) for each in config.get("Env") or ())
        return Image(
            tag, details["Id"], details["Size"], details["Architecture"], config.get("Labels") or {}, variables
        )

    def ensure(self, name: str, recipe: Path) -> Image:
        tag = tag_for(name, recipe)
        return self.once(tag, lambda: self._build(tag, recipe, {"BASE": self.ensure_base().tag}))

    def pulled(self, tag: str) -> Image:
        return self.once(tag, lambda: self._pull(tag))

    def derived(self, name: str, **arguments: str) -> Image:
        """Built by one of our recipes, on the image that the argument `IMAGE` names or else on our base."""
        recipe = shipped("images") / name
        tag = f"xrepotest-{name}:{digest(base_tag(), folder_digest(recipe), arguments)[:12]}"
        if "IMAGE" in arguments:
            return self.once(tag, lambda: self._build(tag, recipe, arguments))
        return self.once(tag, lambda: self._build(tag, recipe, {"BASE": self.ensure_base().tag, **arguments}))

    def retag(self, image: Image, tag: str) -> None:
        with engine_faults(f"tagging {tag}"):
            repository, _, version = tag.partition(":")
            self.client.tag(image.id, repository, version, force=True)

    def ours(self) -> list[Image]:
        with engine_faults("listing images"):
            listed = self.client.images(filters={"label": _LABEL})
        images = (Image(tag, image["Id"], image["Size"]) for image in listed for tag in image["RepoTags"] or ())
        # Labels are inherited, so users' images built on ours carry one too.
        return sorted((image for image in images if image.tag.startswith("xrepotest-")), key=lambda image: image.tag)

    def prune(self, is_unwanted: Callable[[str], bool]) -> None:
        # Those that build on others go first.
        for image in sorted(self.ours(), key=lambda each: -each.size):
            if not is_unwanted(image.tag):
                continue
            with engine_faults(f"removing {image.tag}"):
                try:
                    self.client.remove_image(image.tag)
                    self.progress(f"removed {image.tag}")
                except docker.errors.APIError as error:
                    self.progress(f"kept {image.tag}: {error.explanation}")

    def once(self, tag: str, build: Callable[[], None]) -> Image:
        """Other processes that want the same image wait for it."""
        with lock_for(tag):
            return self.find(tag) or self.made(tag, build)

    def made(self, tag: str, build: Callable[[], None]) -> Image:
        build()
        if image := self.find(tag):
            return image
        raise HarnessError(f"the image {tag} is missing right after it was made")

    def ensure_base(self) -> Image:
        tag = base_tag()
        return self.once(tag, lambda: self._build(tag, shipped("images") / "base", {"DEBIAN": self._debian()}))

    def _debian(self) -> str:
        with suppress(HarnessError):
            return self.pulled(_OFFICIAL_DEBIAN).tag
        self.progress("no image registry answers: making the base from Debian's packages")
        from pytest_xrepotest.sandbox.docker import bootstrap

        tag, (root, mirror) = bootstrap_tag(), bootstrap.root_file_system(self.architecture)
        # apt checks signatures itself, and has no certificates until the base installs them.
        arguments = {"MIRROR": mirror.replace("https://", "http://")}
        self._build(tag, shipped("images") / "bootstrap", arguments, {"rootfs.tar": root})
        return tag

    def _pull(self, tag: str, platform: str | None = None) -> None:
        self.progress(f"pulling {tag}")
        try:
            with engine_faults(f"pulling {tag}"):
                for event in self.client.pull(tag, stream=True, decode=True, platform=platform):
                    if "error" in event:
                        raise HarnessError(f"pulling {tag} failed: {event['error']}")
                    if event.get("status") == "Pull complete":
                        self.progress(f"  {tag}: layer {event.get('id')} is ready")
        except HarnessError as error:
            if platform or "no matching manifest" not in str(error):
                raise
            # XRepoTest's images exist for this one alone. Other machines emulate it.
            self._pull(tag, "linux/amd64")

    def _build(
        self, tag: str, recipe: Path, arguments: Mapping[str, str], extra: Mapping[str, bytes] | None = None
    ) -> None:
        self.progress(f"building {tag} (only on first use)")
        started = time.monotonic()
        context = {**unpack_files(pack_folder(recipe)), "host-ca.crt": host_certificates(), **(extra or {})}
        proxies = {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}
        recent: deque[str] = deque([""], maxlen=25)
        with engine_faults(f"building {tag}"), heartbeat(f"building {tag}", lambda: recent[-1]):
            for event in self.client.build(
                fileobj=io.BytesIO(pack_files(context)),
                custom_context=True,
                tag=tag,
                buildargs={**proxies, **arguments},
                labels={_LABEL: "1"},
                # Behind a VPN or a local proxy, only the host's network reaches the registries.
                network_mode="host",
                forcerm=True,
                rm=True,
                decode=True,
            ):
                recent.extend(event.get("stream", "").splitlines())
                if event.get("stream", "").startswith("Step "):
                    self.progress(f"  {tag}: {' '.join(event['stream'].split())[:90]}")
                if "error" in event:
                    raise HarnessError("\n".join([f"building {tag} failed: {event['error']}", *filter(None, recent)]))
        self.progress(f"built {tag} in {time.monotonic() - started:.0f} s")


def host_certificates() -> bytes:
    """What the host trusts, for recipes that download over TLS from behind a company's proxy."""
    named = (os.environ.get(variable, "") for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"))
    bundles = (*named, "/etc/ssl/certs/ca-certificates.crt", certifi.where())
    return next(Path(bundle) for bundle in bundles if Path(bundle).is_file()).read_bytes()
