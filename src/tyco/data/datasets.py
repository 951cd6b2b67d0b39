"""Public data sets by name: from the folder in TYCO_DATA, else by a checksummed download."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from tyco.data.atomic import replacing
from tyco.data.files import read_items, read_ratings, read_users
from tyco.data.generated import Dataset
from tyco.data.texts import printable, quoted
from tyco.errors import InputError

__all__ = ["NAMES", "Dataset", "dataset_folder", "load_dataset"]

GROUPLENS = "https://files.grouplens.org/datasets/movielens/"


@dataclass(frozen=True)
class Published:
    """A data set's files, and the MD5 that its makers give for its archive, if that never changes."""

    ratings: str
    items: str
    users: str | None = None
    encoding: str = "utf-8"
    md5: str | None = None


DATASETS = {
    "ml-100k": Published("u.data", "u.item", "u.user", "latin-1", "0e33842e24a9c977be4e0107933c0723"),
    "ml-1m": Published(
        "ratings.dat", "movies.dat", "users.dat", "latin-1", "c4d9eecfca2ab87c1945afe126590906"
    ),
    "ml-latest-small": Published("ratings.csv", "movies.csv"),
    "movietweetings-100k": Published("ratings.dat", "movies.dat"),
}
NAMES = tuple(DATASETS)


def load_dataset(name: str) -> Dataset:
    """One of `NAMES`: its ratings, its items' titles and genres, and its users' attributes if it has any."""
    folder, files = dataset_folder(name), DATASETS[name]
    return Dataset(
        name,
        read_ratings(folder / files.ratings),
        read_items(folder / files.items, encoding=files.encoding),
        read_users(folder / files.users) if files.users and (folder / files.users).is_file() else None,
    )


def dataset_folder(name: str) -> Path:
    """Where a data set's files are, after downloading them if need be."""
    if name not in NAMES:
        raise InputError(f"there is no data set called {quoted(name)}; the names are {', '.join(NAMES)}")
    files = DATASETS[name]
    if (root := os.environ.get("TYCO_DATA")) and Path(root, name, files.ratings).expanduser().is_file():
        return Path(root, name).expanduser()
    by_hand = f"put its files in a folder named {name}, and set TYCO_DATA to the folder that holds that one"
    if files.md5 is None:
        raise InputError(f"{name} is not downloaded automatically: {by_hand}")
    import pooch

    cache = Path(pooch.os_cache("tyco"))
    if not (cache / name / files.ratings).is_file():
        url = f"{GROUPLENS}{name}.zip"
        try:
            archive = pooch.retrieve(url, f"md5:{files.md5}", f"{name}.zip", cache)
        except ValueError:
            raise InputError(
                f"{url} does not match its checksum, so it was discarded; try again, or {by_hand}"
            ) from None
        except OSError as error:
            raise InputError(f"cannot download {url} ({printable(str(error))[:200]}); {by_hand}") from None
        _unpack(Path(archive), cache / name, files.ratings)
    return cache / name


def _unpack(archive: Path, folder: Path, last: str) -> None:
    """The file `last` marks the folder as complete, so it is written after the rest."""
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(archive) as zipped:
        members = {Path(member.filename).name: member for member in zipped.infolist() if not member.is_dir()}
        for name in sorted(members, key=lambda name: name == last):
            with replacing(folder / name) as temporary:
                temporary.write_bytes(zipped.read(members[name]))
