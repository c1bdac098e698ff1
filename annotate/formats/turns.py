"""Chat messages, as the usual APIs spell them: a query, a response and what came before."""

from typing import Any

from annotate.formats.documents import Json, embedded
from annotate.formats.table import as_text
from annotate.formats.text import storable

_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant"}
_INSTRUCTIONS = ("system", "developer")
_TOOLS = ("tool", "function")


def is_conversation(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(turn, dict) and ("role" in turn or "from" in turn) for turn in value)
    )


def turns(messages: list[Json]) -> list[dict[str, str]]:
    return [
        {"role": _role(message), "content": content(message.get("content", message.get("value")))}
        for message in messages
    ]


def content(value: Any) -> str:
    """Text, a list of parts, or null. A part that is not text is named, so a rater knows of it."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(content, value)))
    if not isinstance(value, dict):
        return as_text(value)
    if value.get("type") in ("tool_use", "reasoning", "thinking"):
        return ""
    for key in ("text", "content", "refusal"):
        if key in value:
            return content(value[key])
    return f"[{as_text(value['type'])}]" if "type" in value else as_text(value)


def exchange(messages: list[Json]) -> Json:
    """The last user turn is the query, and the last assistant turn after it the response."""
    said = turns(messages)
    asked = max((at for at, turn in enumerate(said) if turn["role"] == "user"), default=-1)
    before, after = said[: max(asked, 0)], said[asked + 1 :]
    replies = [turn["content"] for turn in after if turn["role"] == "assistant"]
    return {
        "query": said[asked]["content"] if asked >= 0 else "",
        "response": next(filter(None, reversed(replies)), ""),
        "history": [t for t in before if t["role"] not in _INSTRUCTIONS and t["content"]],
        "reference_context": "\n\n".join(t["content"] for t in after if t["role"] in _TOOLS),
        "system_prompt": "\n\n".join(t["content"] for t in said if t["role"] in _INSTRUCTIONS),
    }


def history(cell: str) -> list[dict[str, str]]:
    """A list of messages as JSON. Any other text is kept whole, as one earlier turn."""
    messages = embedded(cell)
    if not is_conversation(messages):
        return [] if messages == [] else [{"role": "earlier", "content": cell}]
    return [{key: storable(text) for key, text in turn.items()} for turn in turns(messages)]


def _role(message: Json) -> str:
    parts = message.get("content")
    # Anthropic's API sends a tool's result back in a user turn.
    if isinstance(parts, list) and {_type(part) for part in parts} == {"tool_result"}:
        return "tool"
    role = as_text(message.get("role", message.get("from"))).casefold()
    return _ROLES.get(role, role)


def _type(part: Any) -> str:
    return as_text(part.get("type")) if isinstance(part, dict) else "text"
