"""Find kshim's own files on disk, also where it was imported from a zip file."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path


def package_folder() -> Path:
    """A zip file is unpacked once, in the user's cache folder. The modules still come from the zip file."""
    folder = Path(__file__).parent.parent
    archive = getattr(__spec__.loader, "archive", None)
    if not archive:
        return folder.resolve()

    from tempfile import TemporaryDirectory
    from zipfile import ZipFile

    from platformdirs import user_cache_path

    inside = folder.relative_to(archive)
    wanted = (f"{inside.as_posix()}/", f"{inside.with_name('compat').as_posix()}/")
    with ZipFile(archive) as packed:
        members = [member for member in packed.infolist() if member.filename.startswith(wanted)]
        digest = sha256(repr([(member.filename, member.CRC) for member in members]).encode()).hexdigest()
        home = user_cache_path("kshim", ensure_exists=True) / f"unpacked-{digest[:16]}"
        if not home.is_dir():
            with TemporaryDirectory(dir=home.parent) as draft:
                packed.extractall(Path(draft, "files"), members)
                with suppress(OSError):  # another process was quicker
                    Path(draft, "files").rename(home)
    return home / inside
