"""Turns an exported image into a folder on this machine's own disk, once for all of a user's runs."""

import os
import shutil
import stat
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

from filelock import FileLock

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.sandbox.apptainer.container import MOUNT_POINTS, NOBODY
from pytest_xrepotest.sandbox.exported import ExportedImage, ExportFolder
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.store.digests import file_digest
from pytest_xrepotest.store.files import read_json, remove, storage_faults, write_json

_REMOVED, _EMPTIED = ".wh.", ".wh..wh..opq"


def unpacked(image: ExportedImage, base: ExportedImage | None, exported: ExportFolder, progress: Progress) -> Path:
    """An image that has a `base` shares that one's files, as hard links."""
    root = _own_folder() / image.id.removeprefix("sha256:")
    record = root.with_suffix(".json")
    with storage_faults(root), FileLock(root.with_suffix(".lock")):
        # Programs that clean the temp directory remove single old files.
        if read_json(record).get("entries") == _entries(root):
            return root
        progress(f"unpacking {image.tag} (only on first use on this machine)")
        record.unlink(missing_ok=True)
        remove(root)
        try:
            if base:
                shutil.copytree(unpacked(base, None, exported, progress), root, symlinks=True, copy_function=os.link)
            _make_folder(root)
            for sha256 in image.archives[len(base.archives) if base else 0 :]:
                _apply(_checked(exported.archive(sha256)), root)
            for point in MOUNT_POINTS:
                _make_mount_point(root, point)
        except BaseException:
            remove(root)
            raise
        write_json(record, {"entries": _entries(root)})
    return root


def _own_folder() -> Path:
    """In the temp directory, since a cluster's shared disks are slow with many small files."""
    folder = Path(tempfile.gettempdir()).resolve() / f"xrepotest-images-{os.geteuid()}"
    with storage_faults(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        facts = folder.lstat()
        if facts.st_uid != os.geteuid() or not stat.S_ISDIR(facts.st_mode) or facts.st_mode & 0o022:
            raise UsageError(f"{folder} is not yours alone, so no image is kept there; TMPDIR names another place")
        if os.geteuid() == 0:
            os.chown(folder, 0, NOBODY)
            folder.chmod(0o710)
    return folder


def _entries(root: Path) -> int:
    return sum(len(folders) + len(files) for _, folders, files in os.walk(root))


def _checked(archive: Path) -> Path:
    try:
        found = file_digest(archive)
    except OSError as error:
        raise UsageError(f"cannot read {archive} ({error.strerror}); copy the whole exported folder") from error
    if found != archive.stem:
        raise UsageError(f"{archive} is damaged or was copied only in part; copy it again")
    return archive


def _apply(archive: Path, root: Path) -> None:
    """What only root can read in the image is left out, since here the tester would be its owner."""
    with tarfile.open(archive) as layer:
        entries = [(PurePosixPath(each.name), each) for each in layer if PurePosixPath(each.name).name]
        for name, _ in entries:
            if name.name.startswith(_REMOVED) and _is_folder(root, name.parent):
                _remove_marked(root / name)
        kept, times = {PurePosixPath()}, {}
        for name, entry in entries:
            # Every entry follows its folder's, so none can lead out of the root through a link.
            if name.parent not in kept or name.name == ".." or name.name.startswith(_REMOVED):
                continue
            path, is_open = root / name, entry.mode & stat.S_IROTH
            if not (entry.isdir() and is_open and path.is_dir() and not path.is_symlink()):
                remove(path)
            if entry.isdir():
                _make_folder(path)
                times[path] = entry.mtime
                kept |= {name} if is_open else set()
            elif entry.issym():
                path.symlink_to(entry.linkname)
            elif is_open and (entry.isfile() or entry.islnk()) and (content := layer.extractfile(entry)):
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(entry.mode & 0o755)
                os.utime(path, (entry.mtime, entry.mtime))
    for path, time in times.items():
        os.utime(path, (time, time))


def _remove_marked(mark: Path) -> None:
    """Only the folder's own entries, so that a mark for `..` removes nothing."""
    for each in list(mark.parent.iterdir()):
        if mark.name in (_EMPTIED, _REMOVED + each.name):
            remove(each)


def _is_folder(root: Path, name: PurePosixPath) -> bool:
    return (root / name).is_dir() and (root / name).resolve() == root / name and not name.is_absolute()


def _make_mount_point(root: Path, point: str) -> None:
    """A link in its way would lead to the host's files."""
    path = root
    for name in PurePosixPath(point).parts[1:]:
        if (path := path / name).is_symlink():
            path.unlink()
        if path == root / point[1:] and not point.endswith("/"):
            path.open("ab").close()
        else:
            _make_folder(path)


def _make_folder(path: Path) -> None:
    path.mkdir(exist_ok=True)
    path.chmod(0o755)
