"""Serve the page and its API to this machine's browser, and to no other page in it."""

import asyncio
import errno
import json
import mimetypes
import re
import socket
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from entitydb import EntityDBError, InvalidValue
from entitydb.viewer import api, view
from entitydb.viewer.hangup import Hangup
from entitydb.viewer.layout import Layouts
from entitydb.viewer.save import Save

DEFAULT_PORT = 8765
_LONGEST_BODY = 200_000
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, for ssh -L
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def listen(port: int | None) -> socket.socket:
    """Bind to loopback. With no port given, take the usual one or else any that is free."""
    try:
        listener = socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        trouble = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
        raise InvalidValue(f"Port {port} {trouble}. Give another --port, or none.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small answers wait 40 ms
    return listener


def server_for(*saves: Save) -> uvicorn.Server:
    """Make the server; `run([listen(port)])` starts it."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may be set up to say otherwise
    asking = partial(view.Request, saves, Layouts())
    routes = [
        *(Route(f"/api/{name}", _endpoint(asking, read)) for name, read in api.READS.items()),
        Route("/api/sql", _endpoint(asking, api.SQL), methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
    ]
    app = _guarded(Starlette(routes=routes))
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
    return uvicorn.Server(config)


def _endpoint(
    asking: Callable[[Mapping[str, Any], Hangup], view.Request], answer: api.Endpoint
) -> Callable[[Request], Awaitable[Response]]:
    def respond(request: view.Request) -> Response:
        # Not JSONResponse, which fails on a lone surrogate in a render system's text.
        text = json.dumps(answer(request), separators=(",", ":"), allow_nan=False)
        return Response(text, media_type="application/json")

    async def endpoint(request: Request) -> Response:
        try:
            asked = await _body(request) if request.method == "POST" else request.query_params
            hangup = Hangup()
            listening = asyncio.create_task(_notice_hangup(request, hangup))
            try:
                return await run_in_threadpool(respond, asking(asked, hangup))
            finally:
                listening.cancel()
        except EntityDBError as error:
            return JSONResponse({"error": str(error).encode(errors="replace").decode()}, 400)

    return endpoint


async def _notice_hangup(request: Request, hangup: Hangup) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    await run_in_threadpool(hangup.happen)


async def _body(request: Request) -> Mapping[str, Any]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LONGEST_BODY:
            raise InvalidValue(f"A request may have at most {_LONGEST_BODY:,} bytes.")
    try:
        asked = json.loads(body)
    except (ValueError, RecursionError):
        asked = None
    if not isinstance(asked, dict):
        raise InvalidValue('Send a JSON object, such as {"sql": "SELECT 1"}.')
    return asked


def _refusal(path: str, headers: Headers) -> str | None:
    """Another site can reach loopback by a name of its own, or by a request from its page."""
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "The viewer answers only as 127.0.0.1 or localhost."
    foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if headers.get("origin", f"http://{host}") != f"http://{host}" or (foreign and path != "/"):
        return "The viewer answers only its own page."
    return None


def _guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(scope["path"], Headers(scope=scope))
        respond = JSONResponse({"error": refusal}, 403) if refusal else app
        await respond(scope, receive, send_with_headers)

    return guard
