"""The explorer as one object, for scripts and notebooks."""

import os
import socket
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, unquote

from firth.errors import FirthError, InputError, check_integer
from firth.explore.api import ExplorerApi
from firth.explore.documents import DocumentsApi
from firth.explore.export import write_html
from firth.explore.hosts import AllowedHosts
from firth.explore.labels import PointLabelsLike, as_labels
from firth.explore.layout import MAX_POINTS
from firth.explore.loading import LoadedModels, load_models
from firth.explore.model_maps import ModelMaps
from firth.explore.names import named
from firth.explore.secret import lasting_secret, new_secret
from firth.explore.server import LOOPBACK, BackgroundServer, listen
from firth.io.files import Location

if TYPE_CHECKING:
    from firth.explore.loading import ModelsLike
    from firth.subword.tokenizer import Tokenizer

    TokenizerLike = Tokenizer | Location
    TokenizersLike = TokenizerLike | Sequence[TokenizerLike] | Mapping[str, TokenizerLike]

MAP_WORDS = 10_000


class Explorer:
    """A page in the browser on which to look at models and tokenizers.

    `models` are `Vectors`, indexes and classifiers. Give each as an object or a location: one, a
    list, or a dict with names for them. `labels` is a dict or a file of words and their labels, and
    `map_words` how many words or documents a map opens with.
    As the last line of a notebook's cell, an explorer starts and shows itself.
    """

    def __init__(
        self,
        models: "ModelsLike | LoadedModels" = (),
        tokenizers: "TokenizersLike" = (),
        *,
        labels: PointLabelsLike | None = None,
        map_words: int = MAP_WORDS,
    ) -> None:
        check_integer("map_words", map_words, 1, MAX_POINTS)
        labels = {} if labels is None else as_labels(labels)
        loaded = load_models(models)
        self._api = ExplorerApi(
            {name: ModelMaps(name, each, labels) for name, each in loaded.vectors.items()},
            {name: DocumentsApi(name, each, map_words) for name, each in loaded.indexes.items()},
            loaded.classifiers,
            named(tokenizers, "tokenizer", _load_tokenizer),
            map_words,
        )
        if not self._api.names:
            raise InputError("name at least one model, index or tokenizer")
        self._server: BackgroundServer | None = None
        self.url: str | None = None

    def start(
        self,
        port: int | socket.socket | None = None,
        *,
        host: str = LOOPBACK,
        allow_hosts: Iterable[str] = (),
        prefix: str = "",
        public: bool = False,
    ) -> Self:
        """Serve at `url` in the background, until `stop` or the end of a `with` block.

        `url` holds a secret, without which nothing is served unless the explorer is `public`.
        Behind a proxy, `allow_hosts` has the names in the browser's address bar, and `prefix` the
        path there, in which `{port}` stands for the port. `port` may be a listening socket.
        """
        from firth.explore.app import ExplorerApp

        hosts = AllowedHosts(host, allow_hosts)
        self.stop()
        listener = port if isinstance(port, socket.socket) else listen(host, port)
        port = listener.getsockname()[1]
        parts = unquote(prefix).replace("{port}", str(port)).split("/")
        path = "".join(f"/{part}" for part in parts if part)
        # An address that is given to others on the network should open these models and no others.
        subject = repr(self._api.names) if hosts.is_remote else ""
        # A notebook is saved with its frame's address, so that secret must not outlive the server.
        secrets = [] if public else [lasting_secret(subject), new_secret()]
        self._server = BackgroundServer(ExplorerApp(self._api, hosts, path, secrets), listener)
        name = {"0.0.0.0": LOOPBACK, "::": "::1", "": LOOPBACK}.get(host, host)
        origin = f"http://{f'[{name}]' if ':' in name else name}:{port}"
        roots = [f"{quote(path)}/{secret}/" for secret in secrets] or [f"{quote(path)}/"]
        self.url = origin + roots[0]
        # A notebook behind the same proxy reaches the page by its path alone.
        self._frame_url = roots[-1] if path else origin + roots[-1]
        threading.Thread(target=self._warm_up, daemon=True).start()
        return self

    def wait(self) -> None:
        """Block until the server stops or Ctrl-C is pressed."""
        if self._server:
            self._server.wait()

    def stop(self) -> None:
        """Stop the server, and any t-SNE that is running."""
        if self._server:
            self._server.stop()
        self._api.runs.stop()
        self._server = self.url = None

    def save_html(self, location: Location, *, tsne: bool = True, progress: bool = False) -> None:
        """Write one file with each model's map, neighbours and description. It needs no server."""
        write_html(self._api, os.fspath(location), tsne, progress)

    def __enter__(self) -> Self:
        return self if self._server else self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _repr_html_(self) -> str:
        self.__enter__()
        style = "width: 100%; height: 680px; border: 1px solid #8884; border-radius: 8px"
        return f'<iframe src="{escape(self._frame_url)}" title="firth" style="{style}"></iframe>'

    def _warm_up(self) -> None:
        """Prepare the first view while the browser starts. The page reports any error."""
        api = self._api
        with suppress(FirthError):
            if api.indexes:
                next(iter(api.indexes.values())).warm_up()
            elif api.models:
                model = next(iter(api.models.values()))
                model.pca(size := min(api.map_words, len(model.vectors)))
                model.clusters(size)


def _load_tokenizer(location: Location) -> "Tokenizer":
    from firth.subword.tokenizer import Tokenizer

    return Tokenizer.load(location)
