"""The page and the JSON API over HTTP."""

import hmac
import json
from collections.abc import Sequence
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from firth.errors import FirthError
from firth.explore.api import ExplorerApi, unknown_word
from firth.explore.assets import MEDIA_TYPES, page_files
from firth.explore.hosts import AllowedHosts
from firth.explore.query import Answer, ApiQuery
from firth.vectors import UnknownWordError

MAX_BODY_BYTES = 1 << 20

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_SECRET = (
    "this explorer is private: open the whole address that `firth explore` printed, "
    "or `explorer.url`"
)


class ExplorerApp:
    """An ASGI application. A path has the `prefix`, unless a proxy strips it, and then a secret.

    With no `secrets`, it is open to all.
    """

    def __init__(
        self, api: ExplorerApi, hosts: AllowedHosts, prefix: str, secrets: Sequence[str]
    ) -> None:
        self._api, self._hosts, self._prefix, self._secrets = api, hosts, prefix, secrets

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            response = await self._respond(request)
        except HTTPException as error:
            response = _failure(request, error.status_code, {"error": error.detail})
        except UnknownWordError as error:
            response = _failure(request, 404, unknown_word(error))
        except FirthError as error:
            response = _failure(request, 400, {"error": str(error)})
        except ClientDisconnect:
            return
        response.headers.update(_HEADERS)
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        if not self._hosts.allows(host := request.headers.get("host", "")):
            raise HTTPException(403, f"the host {host!r} is not allowed: see --allow-host")
        if request.method not in ("GET", "HEAD", "POST"):
            raise HTTPException(405, "use GET or POST")
        path: str = request.scope["path"]
        name = path.removeprefix(f"{self._prefix}/").removeprefix("/")
        lacks_slash = path == self._prefix
        if self._secrets:
            secret, slash, name = name.partition("/")
            given = secret.encode(errors="replace")
            if not any(hmac.compare_digest(given, known.encode()) for known in self._secrets):
                raise HTTPException(403, _NO_SECRET)
            lacks_slash = not slash
        if lacks_slash:
            return RedirectResponse(f"./{quote(path.rpartition('/')[2])}/")
        name = name or "index.html"
        if name in page_files():
            return Response(page_files()[name], media_type=MEDIA_TYPES[name.rpartition(".")[2]])
        folder, _, name = name.partition("/")
        if folder != "api" or name not in self._api.endpoints:
            known = ", ".join(self._api.endpoints)
            raise HTTPException(404, f"there is no such page; under api/ are {known}")
        headers = request.headers
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            raise HTTPException(403, "other websites may not use the explorer")
        query, endpoint = await _query(request), self._api.endpoints[name]
        return await run_in_threadpool(lambda: _json(endpoint(query)))


async def _query(request: Request) -> ApiQuery:
    if request.method != "POST":
        return ApiQuery({name: request.query_params.getlist(name) for name in request.query_params})
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"a request may have at most {MAX_BODY_BYTES:,} bytes")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise HTTPException(400, 'the body must be a JSON object, such as {"word": "paris"}')
    return ApiQuery.of(fields)


def _json(answer: Answer, status: int = 200) -> Response:
    # In ASCII, since a word from another program's file may not be valid Unicode.
    text = json.dumps(answer, separators=(",", ":"), default=str)
    return Response(text, status, media_type="application/json")


def _failure(request: Request, status: int, answer: Answer) -> Response:
    if status == 403 and "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(f"firth: {answer['error']}", status)
    # A browser logs each failed request as a fault of the page, which a mistyped word is not.
    return _json(answer, 200 if request.headers.get("firth-status") == "200" else status)
