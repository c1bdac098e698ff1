"""Calls to an OpenAI-compatible endpoint. Slow to import: import it when judging starts."""

import asyncio
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import httpx2
import msgspec
import openai
from anyio.from_thread import start_blocking_portal

from annotate.judge import reply
from annotate.judge.endpoint import KEY_VARIABLE, Endpoint
from annotate.judge.prompt import Message, Prompt
from rubrics.errors import Refusal

Tag = TypeVar("Tag")

# The library retries rate limits, time-outs and server errors, and honours Retry-After.
TRANSPORT_RETRIES = 3
# A reply that arrives but holds no score is paid for, so it gets fewer chances.
ASKS = 3
# Bounds an endpoint that trickles bytes, which a time-out between bytes never catches.
TIMEOUTS_PER_ITEM = 20
HEARTBEAT_SECONDS = 0.5
SENT_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


@dataclass(slots=True)
class Outcome:
    """A judgement, or why there is none. Tokens cover every attempt."""

    judgement: reply.Judgement | None = None
    failure: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


def score_all(
    endpoint: Endpoint, model: str, prompt: Prompt, work: Iterable[tuple[Tag, list[Message]]]
) -> Generator[list[tuple[Tag, Outcome]], None, None]:
    """Yield outcomes as they finish, and an empty list while none does, so a caller can cancel.

    `work` is read in the caller's thread as places come free. Closing the generator drops the
    calls in flight. A fault that every item would meet, such as a wrong key, is a Refusal.
    """
    judge, work = _Judge(endpoint, model, prompt), iter(work)
    running: dict[Future[Outcome], Tag] = {}
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(judge.client):
        try:
            while True:
                for tag, messages in islice(work, endpoint.concurrency - len(running)):
                    running[portal.start_task_soon(judge.score, messages)] = tag
                if not running:
                    return
                done, _ = wait(running, HEARTBEAT_SECONDS, FIRST_COMPLETED)
                yield [(running.pop(call), call.result()) for call in done if not call.exception()]
                for call in done:
                    call.result()  # Raises, now that the caller has what was paid for.
        finally:
            for call in running:
                call.cancel()


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Said(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Said
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Judge:
    def __init__(self, endpoint: Endpoint, model: str, prompt: Prompt) -> None:
        self.endpoint, self.model, self.rubric = endpoint, model, prompt.rubric
        self.client = _connect(endpoint)
        shape = {"name": "scores", "strict": True, "schema": prompt.schema}
        self.options: dict[str, Any] = {
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": shape},
        }

    async def score(self, messages: list[Message]) -> Outcome:
        outcome = Outcome()
        try:
            async with asyncio.timeout(self.endpoint.timeout * TIMEOUTS_PER_ITEM):
                await self._ask_until_readable(messages, outcome)
        except (TimeoutError, openai.APITimeoutError):
            outcome.failure = "The endpoint timed out."
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError):
                raise Refusal(
                    f"The judge's endpoint {self.endpoint.base_url} cannot be reached: "
                    f"{error.__cause__}. Check the address, and that it is running."
                ) from None
            outcome.failure = "The connection was lost."
        except openai.APIStatusError as error:
            outcome.failure = self._explain(error)
        return outcome

    async def _ask_until_readable(self, messages: list[Message], outcome: Outcome) -> None:
        asking = messages
        for _ in range(ASKS):
            try:
                text = _text(await self._post(asking), outcome)
                outcome.judgement, outcome.failure = reply.read(self.rubric, text), ""
                return
            except reply.Unreadable as fault:
                outcome.failure = f"The reply could not be used: {fault}."
                # At temperature 0 the same words would only get the same reply.
                again = f"\n\nYour last reply could not be used: {fault}. Send only the brief JSON."
                asking = [
                    *messages[:-1],
                    {"role": "user", "content": messages[-1]["content"] + again},
                ]

    async def _post(self, messages: list[Message]) -> bytes:
        options = dict(self.options)
        body = {"model": self.model, "messages": messages, **options}
        try:
            return await self.client.post("/chat/completions", body=body, cast_to=bytes)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            # Reasoning models take no temperature, and some servers no schema. They say which.
            unsupported = [name for name in options if name in error.response.text]
            if not unsupported:
                raise
        for name in unsupported:
            self.options.pop(name, None)
        return await self._post(messages)

    def _explain(self, error: openai.APIStatusError) -> str:
        """In our own words: an endpoint's message can quote the key, whole or in part."""
        status = error.status_code
        where = f"The judge's endpoint {self.endpoint.base_url}"
        if status in (401, 403):
            advice = f"Check {KEY_VARIABLE}."
            if not self.endpoint.gets_key:
                advice = "The key is sent only to the endpoint that the administrator set."
            raise Refusal(f"{where} refused access (HTTP {status}). {advice}") from None
        if status == 402 or error.code == "insufficient_quota":
            raise Refusal(f"{where} says that the account has no credit left.") from None
        if status in (404, 405) or error.code == "model_not_found":
            raise Refusal(
                f"{where} has no model {self.model!r}, or is not an OpenAI-compatible address "
                f"(HTTP {status}). Most such addresses end in /v1."
            ) from None
        if status < 400:
            raise Refusal(
                f"{where} redirects, which is never followed. Set its final address."
            ) from None
        if status == 429:
            return "The endpoint's rate limit was reached."
        if status < 500:
            return f"The endpoint rejected the request (HTTP {status}): too long, or no such model?"
        return f"The endpoint failed (HTTP {status})."


def _text(body: bytes, outcome: Outcome) -> str:
    """The reply's text, once its tokens are added to the outcome."""
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        choice = completion.choices[0]
    except (msgspec.DecodeError, UnicodeDecodeError, IndexError) as error:
        raise reply.Unreadable("it is not a chat completion") from error
    if usage := completion.usage:
        outcome.input_tokens += max(usage.prompt_tokens or 0, 0)
        outcome.output_tokens += max(usage.completion_tokens or 0, 0)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise reply.Unreadable("it was a refusal")
    if choice.finish_reason == "length":
        raise reply.Unreadable("it was cut off")
    return choice.message.content or ""


def _connect(endpoint: Endpoint) -> openai.AsyncOpenAI:
    key = endpoint.key()

    async def keep_to_our_headers(request: httpx2.Request) -> None:
        # The library adds keys and headers from OPENAI_* variables, meant for another service.
        for name in set(request.headers) - SENT_HEADERS:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    return openai.AsyncOpenAI(
        base_url=endpoint.base_url,
        api_key="replaced on each request",
        timeout=endpoint.timeout,
        max_retries=TRANSPORT_RETRIES,
        http_client=httpx2.AsyncClient(
            follow_redirects=False,
            # A proxy from the environment can tunnel https, but would read a key sent over http.
            trust_env=endpoint.base_url.startswith("https:"),
            limits=httpx2.Limits(max_connections=endpoint.concurrency),
            event_hooks={"request": [keep_to_our_headers]},
        ),
    )
