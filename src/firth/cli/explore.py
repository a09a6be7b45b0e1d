"""`firth explore`."""

import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from firth.cli.options import Limit
from firth.errors import InputError
from firth.explore.explorer import MAP_WORDS, Explorer
from firth.explore.hosts import AllowedHosts
from firth.explore.names import named
from firth.explore.server import LOOPBACK, listen
from firth.io.kinds import check_output
from firth.vectors import Vectors


def explore(
    *models: str,
    tokenizer: tuple[str, ...] = (),
    labels: str | None = None,
    map_words: int = MAP_WORDS,
    limit: Limit = None,
    port: int | None = None,
    host: str = LOOPBACK,
    allow_host: tuple[str, ...] = (),
    prefix: str = "",
    no_browser: bool = False,
    html: Annotated[str | None, Parameter(metavar="FILE")] = None,
    no_tsne: bool = False,
) -> None:
    """Look at vectors and tokenizers in a browser.

    Parameters
    ----------
    models
        Files of vectors, in any format. Two or more can be compared.
    tokenizer
        A tokenizer's file, folder or hub name. Repeat it to see several side by side.
    labels
        A table of words and their labels, by which the map can be coloured.
    map_words
        How many words the map opens with, up to 100,000. Queries always use all words.
    port
        By default 8357, or the next free one.
    host
        The address to listen on. With any but the default, others can query the models.
    allow_host
        Also answer to this host name, such as a proxy's. Repeat it for more.
    prefix
        The path under which a proxy shows the page.
    no_browser
        Only print the address.
    html
        Start no server, but write one file with the maps and neighbours, to share.
    no_tsne
        Leave t-SNE out of that file, which is faster.
    """
    if not models and not tokenizer:
        raise InputError("name at least one model or tokenizer: firth explore MODEL...")

    def load() -> Explorer:
        loaded = named(models, "model", lambda model: Vectors.load(model, limit=limit))
        return Explorer(loaded, tokenizer, labels=labels, map_words=map_words)

    if html:
        if tokenizer:
            raise InputError("--html shows models only: leave out --tokenizer")
        check_output(html, [*models, *filter(None, [labels])])
        load().save_html(html, tsne=not no_tsne, progress=True)
        print(f"Saved {html}.", file=sys.stderr)
        return
    if no_tsne:
        raise InputError("--no-tsne goes with --html; on the page, choose PCA")
    is_local = AllowedHosts(host, allow_host).is_local
    # A busy port is reported before the models load.
    with (
        listen(host, port) as listener,
        load().start(listener, host=host, allow_hosts=allow_host, prefix=prefix) as explorer,
        suppress(KeyboardInterrupt),
    ):
        print(explorer.url, flush=True)
        shared = "" if is_local else " Anyone who can reach this machine can query the models."
        print(f"Press Ctrl-C to stop.{shared}", file=sys.stderr)
        if not no_browser and sys.stdout.isatty():
            threading.Thread(target=_open_browser, args=[explorer.url], daemon=True).start()
        explorer.wait()


def _open_browser(url: str) -> None:
    # With no screen, as over SSH, Python would start a text browser in this terminal.
    with suppress(webbrowser.Error):
        if type(browser := webbrowser.get()) not in (webbrowser.GenericBrowser, webbrowser.Elinks):
            browser.open(url)
