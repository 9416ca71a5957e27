"""Which of a message's keys holds what: as the user says, by its name, or by its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from psiarena.formats.files import columns
from psiarena.formats.files.columns import ColumnChoices
from psiarena.formats.files.json_values import as_text
from psiarena.formats.transcripts import branches, pairs
from psiarena.formats.transcripts.logs import content
from psiarena.formats.transcripts.ordering import ORDER
from psiarena.formats.transcripts.reading import FileReading
from psiarena.formats.transcripts.speakers import are_role_labels
from psiarena.text import name_key

_TEXT = (*columns.TEXT, "parts")
_ENVELOPES = ("message", "data", "kwargs")
# Gemini's name for the assistant, and ShareGPT's for the assistant when it calls a tool.
_ASSISTANT_ALIASES = ("model", "function_call")


@dataclass(frozen=True, kw_only=True)
class MessageKeys:
    speaker: str | None
    text: str | None
    halves: tuple[tuple[str, str], ...]  # of an exchange, which has no speaker
    start: str | None
    end: str | None
    order: str | None
    session: str | None
    message_id: str | None
    parent: str | None
    others: tuple[str, ...]  # which have none of these roles
    is_plain: bool  # it has no key for actions or reasoning


class KeyFinder:
    """For one file, whose messages nearly all have the same keys."""

    def __init__(self, reading: FileReading, choices: ColumnChoices) -> None:
        self._reading = reading
        self._choices = choices
        self._speaker_names = columns.SPEAKER
        self._known: dict[tuple[str, ...], MessageKeys] = {}
        self._nested = [name.split(".") for name in choices.named.values() if "." in name]

    def flattened(self, item: Any) -> Any:
        """With what an envelope such as {"type": "ai", "data": {"content": …}} holds, and any `a.b` that was named."""
        if not isinstance(item, dict):
            return item
        for key in _ENVELOPES:
            if key in item and isinstance(item[key], dict) and "content" in item[key]:
                item = {other: value for other, value in item.items() if other != key} | item[key]
        for path in self._nested:
            value = item
            for key in path:
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                item = item | {".".join(path): value}
        return item

    def learn_speaker(self, messages: Sequence[Any]) -> None:
        """Where none is named like a speaker, a key that holds only the labels of roles is the speaker."""
        objects = [message for message in messages if isinstance(message, dict)]
        if not objects or "speaker" in self._choices.named or columns.find(objects[0], self._speaker_names):
            return
        for key in filter(self._choices.is_free, objects[0]):
            values = [message.get(key) for message in objects]
            if all(isinstance(value, str) for value in values) and are_role_labels(set(map(label_of, values))):
                self._speaker_names += (name_key(key),)
                self._known.clear()
                return

    def has_speaker(self, item: Mapping[str, Any]) -> bool:
        return self._choices.find(item, "speaker", self._speaker_names) is not None

    def keys_of(self, message: Mapping[str, Any]) -> MessageKeys:
        keys = tuple(message)
        if keys not in self._known:
            self._known[keys] = self._find(keys)
        return self._known[keys]

    def _find(self, keys: tuple[str, ...]) -> MessageKeys:
        choices = self._choices
        free = [key for key in keys if choices.is_free(key)]
        speaker = choices.find(keys, "speaker", self._speaker_names)
        halves = () if speaker or "text" in choices.named else tuple(pairs.halves(free))
        text = None if halves else choices.find(keys, "text", _TEXT)
        order = choices.find(keys, "order", ORDER)
        start = choices.find(keys, "time", columns.START) or columns.find(filter(None, [order]), columns.START)
        end, session = columns.find(free, columns.END), choices.find(keys, "session", columns.SESSION)
        message_id = columns.find(free, branches.MESSAGE_ID)
        parent = columns.find(free, branches.PARENT_ID) if message_id else None
        roles = {parent: "order", end: "time", start: "time", order: "order", session: "session", speaker: "speaker"}
        if parent:
            roles[message_id] = "order"
        roles |= dict.fromkeys([text, *(key for key, _label in halves)], "text")
        self._reading.see_columns({key: roles.get(key, "") for key in keys})
        return MessageKeys(
            speaker=speaker,
            text=text,
            halves=halves,
            start=start,
            end=end,
            order=order,
            session=session,
            message_id=message_id,
            parent=parent,
            others=tuple(key for key in keys if key not in roles and not (key in content.KEYS and key in free)),
            is_plain=set(keys).isdisjoint(content.KEYS),
        )


def label_of(speaker: object) -> str:
    """A speaker may be an object, as {"role": "user", "name": null}."""
    if isinstance(speaker, dict):
        speaker = speaker.get("role") or speaker.get("name") or speaker.get("id")
    label = as_text(speaker).strip()
    return pairs.COUNSELOR_LABEL if label in _ASSISTANT_ALIASES else label
