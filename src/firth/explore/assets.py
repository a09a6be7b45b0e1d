"""The files of the page."""

from functools import cache
from importlib.resources import files

MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


@cache
def page_files() -> dict[str, str]:
    """By name. Requests are looked up here, and so never reach the file system."""
    paths = (files("firth.explore") / "page").iterdir()
    return {
        path.name: path.read_text(encoding="utf-8")
        for path in paths
        if path.name.rpartition(".")[2] in MEDIA_TYPES
    }
