"""The routes behind a link. A request names its rater only through its token."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from aiohttp import web
from aiolimiter import AsyncLimiter

from psiarena.errors import NotFound, StorageError, UserError
from psiarena.language import LANGUAGES, _, speaking
from psiarena.store.study import Study, open_study
from psiarena.web.documents import Document, supervision_document, work_document
from psiarena.web.markup import content_policy, page_html
from psiarena.workflows.handouts import links, supervision
from psiarena.workflows.handouts.links import LinkEnded, Visitor
from psiarena.workflows.handouts.page_records import BadRecord, field, read_id
from psiarena.workflows.handouts.page_work import page_work

log = logging.getLogger(__name__)

T = TypeVar("T")
LARGEST_BODY = 2**20
SAVES_PER_MINUTE = 1200  # for each rater
LOADS_PER_MINUTE = 60  # for each rater
BAD_TOKENS_PER_MINUTE = 60  # for everyone together; a valid link is never held up by it


class _Connection:
    """The study on a thread of its own, so that waiting for it never stops the server."""

    def __init__(self, path: Path) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._study = self._thread.submit(open_study, path).result()

    async def run(self, language: str, work: Callable[[Study], T]) -> T:
        def in_language() -> T:
            with speaking(language), self._study.snapshot():
                return work(self._study)

        return await asyncio.get_running_loop().run_in_executor(self._thread, in_language)

    def close(self) -> None:
        self._thread.submit(self._study.close)
        self._thread.shutdown()


def _language(request: web.Request) -> str:
    asked = request.headers.get("Accept-Language")
    return asked if asked in LANGUAGES else "en"


async def _within(limiter: AsyncLimiter) -> None:
    if not limiter.has_capacity():
        raise web.HTTPTooManyRequests(headers={"Retry-After": "3"})
    await limiter.acquire()


async def _body(request: web.Request) -> object:
    try:
        return json.loads(await request.read())
    except (ValueError, RecursionError):
        raise BadRecord("body") from None


def _reply(document: Document) -> web.Response:
    return web.Response(text=json.dumps(document, ensure_ascii=False), content_type="application/json")


class _Routes:
    def __init__(self, study_path: Path) -> None:
        # Loading a long queue takes a while, and must not hold up anyone's answers.
        self._saving = _Connection(study_path)
        self._loading = _Connection(study_path)
        self._html = page_html(None)
        self._saves: defaultdict[int, AsyncLimiter] = defaultdict(lambda: AsyncLimiter(SAVES_PER_MINUTE))
        self._loads: defaultdict[int, AsyncLimiter] = defaultdict(lambda: AsyncLimiter(LOADS_PER_MINUTE))
        self._bad_tokens = AsyncLimiter(BAD_TOKENS_PER_MINUTE)

    async def close_at_the_end(self, _app: web.Application) -> AsyncIterator[None]:
        yield
        self._saving.close()
        self._loading.close()

    async def _visitor(self, request: web.Request, *, supervisor: bool = False) -> Visitor:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            visitor = await self._saving.run(_language(request), lambda study: links.admit(study, token))
        except LinkEnded:
            await _within(self._bad_tokens)
            raise
        if supervisor and not visitor.supervisor:
            raise web.HTTPForbidden
        limiters = self._loads if request.method == "GET" else self._saves
        await _within(limiters[visitor.rater.id])
        return visitor

    async def page(self, _request: web.Request) -> web.Response:
        return web.Response(text=self._html, content_type="text/html")

    async def work(self, request: web.Request) -> web.Response:
        visitor = await self._visitor(request)

        def load(study: Study) -> web.Response:
            work = page_work(study, visitor.rater, offline=False)
            return _reply(
                work_document(work, sender=visitor.sender, language=visitor.language, supervisor=visitor.supervisor)
            )

        return await self._loading.run(_language(request), load)

    async def answers(self, request: web.Request) -> web.Response:
        """It replies only once the answers are on disk."""
        visitor = await self._visitor(request)
        body = await _body(request)

        def store(study: Study) -> bool:
            return links.receive(study, visitor, read_id(field(body, "task", str)), field(body, "records", list))

        is_stored = await self._saving.run(_language(request), store)
        return _reply({"erased": not is_stored})

    async def queue(self, request: web.Request) -> web.Response:
        visitor = await self._visitor(request, supervisor=True)
        found = await self._loading.run(_language(request), lambda study: supervision.supervision(study, visitor.rater))
        return _reply(supervision_document(found))

    async def decide(self, request: web.Request) -> web.Response:
        visitor = await self._visitor(request, supervisor=True)
        body = await _body(request)

        def store(study: Study) -> None:
            settle = supervision.resolve_flag if field(body, "kind", str) == "flag" else supervision.settle_dispute
            settle(study, visitor.rater, field(body, "id", str), field(body, "choice", str), field(body, "reason", str))

        await self._loading.run(_language(request), store)
        return _reply({})


def _status_of(error: UserError) -> int:
    if isinstance(error, LinkEnded):
        return web.HTTPUnauthorized.status_code
    if isinstance(error, StorageError):
        return web.HTTPServiceUnavailable.status_code
    return web.HTTPNotFound.status_code if isinstance(error, NotFound) else web.HTTPBadRequest.status_code


@web.middleware
async def _explaining(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except StorageError as error:
        # Its message holds the study's path, which is for the researcher.
        log.warning("%s", error)
        return web.json_response({"error": _("The study cannot be written to.")}, status=_status_of(error))
    except UserError as error:
        log.info("Refused a request: %s", type(error).__name__)
        return web.json_response({"error": str(error)}, status=_status_of(error))


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers["Content-Security-Policy"] = f"{content_policy(served=True)}; frame-ancestors 'none'"
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["X-Content-Type-Options"] = "nosniff"


def make_app(study_path: Path) -> web.Application:
    routes = _Routes(study_path)
    app = web.Application(client_max_size=LARGEST_BODY, middlewares=[_explaining])
    app.add_routes(
        [
            web.get("/", routes.page),
            web.get("/api/work", routes.work),
            web.post("/api/answers", routes.answers),
            web.get("/api/supervision", routes.queue),
            web.post("/api/decision", routes.decide),
        ]
    )
    app.on_response_prepare.append(_add_headers)
    app.cleanup_ctx.append(routes.close_at_the_end)
    return app
