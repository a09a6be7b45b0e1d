"""Opening the explorer in the user's browser."""

import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from pathlib import Path

_START_SECONDS = 60


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """Every user can read a browser's command line, so it gets a private file that leads on."""
    with ExitStack() as stack:
        with suppress(webbrowser.Error, OSError, RuntimeError):
            browser = webbrowser.get()
            # With no screen, as over SSH, Python would start a text browser in this terminal.
            if type(browser) not in (webbrowser.GenericBrowser, webbrowser.Elinks):
                page = _redirect_page(url)
                removal = threading.Timer(_START_SECONDS, page.unlink, [True])
                stack.callback(page.unlink, True)
                stack.callback(removal.cancel)
                removal.start()
                threading.Thread(target=browser.open, args=[page.as_uri()], daemon=True).start()
        yield


def _redirect_page(url: str) -> Path:
    # A sandboxed browser, such as Ubuntu's, sees neither /tmp nor hidden folders.
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", dir=Path.home(), prefix="firth-", suffix=".html", delete=False
    ) as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(url)}">')
    return Path(page.name)
