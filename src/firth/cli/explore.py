"""`firth explore`."""

import sys
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from firth.cli.options import Limit
from firth.errors import InputError
from firth.explore.browser import opened_in_browser
from firth.explore.explorer import MAP_WORDS, Explorer
from firth.explore.hosts import AllowedHosts
from firth.explore.loading import load_models
from firth.explore.names import named
from firth.explore.server import LOOPBACK, listen
from firth.io.kinds import check_output

if TYPE_CHECKING:
    from firth.subword.tokenizer import Tokenizer


def explore(
    *models: str,
    tokenizer: tuple[str, ...] = (),
    pattern: str | None = None,
    labels: str | None = None,
    map_words: int = MAP_WORDS,
    limit: Limit = None,
    port: int | None = None,
    host: str = LOOPBACK,
    allow_host: tuple[str, ...] = (),
    prefix: str = "",
    public: bool = False,
    no_browser: bool = False,
    html: Annotated[str | None, Parameter(metavar="FILE")] = None,
    no_tsne: bool = False,
) -> None:
    """Look at vectors, indexes, classifiers and tokenizers in a browser.

    Parameters
    ----------
    models
        Files of vectors in any format, indexes and classifiers.
    tokenizer
        A tokenizer's file, folder or hub name. Repeat it to see several side by side.
    pattern
        For tiktoken files that are not well known: their split pattern, or the name of one.
    labels
        A table of words and their labels, by which the map can be coloured.
    map_words
        How many words or documents a map opens with, up to 100,000. Queries always use all.
    port
        By default 8357, or the next free one.
    host
        The address to listen on. With 0.0.0.0, the page can be opened from other machines.
    allow_host
        Also answer to this host name, such as a proxy's. Repeat it for more.
    prefix
        The path under which a proxy shows the page.
    public
        Put no secret in the address, so that anyone who can reach the port may read everything.
    no_browser
        Only print the address.
    html
        Start no server, but write one file with the maps and neighbours, to share.
    no_tsne
        Leave t-SNE out of that file, which is faster.
    """
    if not models and not tokenizer:
        raise InputError("name at least one model, index or tokenizer: firth explore MODEL...")

    if pattern is not None and not tokenizer:
        raise InputError("--pattern goes with --tokenizer")

    def load() -> Explorer:
        loaded = load_models(models, limit)
        if html and (others := {*loaded.indexes, *loaded.classifiers} - set(loaded.vectors)):
            raise InputError(f"--html shows only word vectors: leave out {min(others)}")
        tokenizers = named(tokenizer, "tokenizer", lambda name: _load_tokenizer(name, pattern))
        return Explorer(loaded, tokenizers, labels=labels, map_words=map_words)

    if html:
        if tokenizer:
            raise InputError("--html shows models only: leave out --tokenizer")
        check_output(html, [*models, *filter(None, [labels])])
        load().save_html(html, tsne=not no_tsne, progress=True)
        print(f"Saved {html}.", file=sys.stderr)
        return
    if no_tsne:
        raise InputError("--no-tsne goes with --html; on the page, choose PCA")
    AllowedHosts(host, allow_host)  # A wrong name or a busy port is reported before models load.
    with (
        listen(host, port) as listener,
        load().start(
            listener, host=host, allow_hosts=allow_host, prefix=prefix, public=public
        ) as explorer,
        suppress(KeyboardInterrupt),
    ):
        assert explorer.url
        print(explorer.url, flush=True)
        readers = "can reach this port" if public else "has this address"
        print(
            f"Anyone who {readers} can read what it shows. Press Ctrl-C to stop.", file=sys.stderr
        )
        should_open = not no_browser and sys.stdout.isatty()
        with opened_in_browser(explorer.url) if should_open else nullcontext():
            explorer.wait()


def _load_tokenizer(source: str, pattern: str | None) -> "Tokenizer":
    """Files of other formats would refuse the pattern."""
    from firth.subword.tokenizer import Tokenizer

    try:
        return Tokenizer.load(source)
    except InputError:
        if pattern is None:
            raise
    return Tokenizer.load(source, pattern=pattern)
