"""Have many items scored at once. Slow to import: import it when judging starts."""

import asyncio
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import msgspec
from anyio.from_thread import start_blocking_portal

from annotate.judge import reply
from annotate.judge.calls import TIMED_OUT, Caller, Failed
from annotate.judge.endpoint import Endpoint
from annotate.judge.prompt import Message, Prompt

Tag = TypeVar("Tag")

# A reply that arrives but holds no score is paid for, so it gets fewer chances.
ASKS = 3
# Bounds an endpoint that trickles bytes, which a time-out between bytes never catches.
TIMEOUTS_PER_ITEM = 20
HEARTBEAT_SECONDS = 0.5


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
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(judge.caller.http):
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
        self.endpoint, self.rubric = endpoint, prompt.rubric
        shape = {"name": "scores", "strict": True, "schema": prompt.schema}
        response_format = {"type": "json_schema", "json_schema": shape}
        options = {"temperature": 0, "response_format": response_format}
        self.caller = Caller(endpoint, model, options)

    async def score(self, messages: list[Message]) -> Outcome:
        outcome = Outcome()
        try:
            async with asyncio.timeout(self.endpoint.timeout * TIMEOUTS_PER_ITEM):
                await self._ask_until_readable(messages, outcome)
        except TimeoutError:
            outcome.failure = TIMED_OUT
        except Failed as failure:
            outcome.failure = str(failure)
        return outcome

    async def _ask_until_readable(self, messages: list[Message], outcome: Outcome) -> None:
        asking = messages
        for _ in range(ASKS):
            try:
                text = _text(await self.caller.complete(asking), outcome)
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
