"""Fills a draft from one session's parsed JSON: its chat messages, labelled lines or audio segments, and its facts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from psiarena.formats.files import columns
from psiarena.formats.files.account import IGNORED, Unit
from psiarena.formats.files.columns import ColumnChoices
from psiarena.formats.files.json_values import as_text, text_under
from psiarena.formats.files.text import parse_json
from psiarena.formats.transcripts import outcomes
from psiarena.formats.transcripts.draft import Draft, Entry, no_speakers, place
from psiarena.formats.transcripts.logs.message_keys import KeyFinder
from psiarena.formats.transcripts.logs.messages import MessageList
from psiarena.formats.transcripts.reading import FileReading
from psiarena.formats.transcripts.speakers import UNKNOWN_SPEAKER, known_role
from psiarena.formats.transcripts.text import labelled_text
from psiarena.text import name_key

_SESSION_NAMES = (*columns.SESSION, *columns.ID, "name")


def holds_conversation(text: str, reading: FileReading) -> bool:
    """Whether a cell or a value is messages or labelled turns, and not one utterance that happens to have a colon."""
    if _is_json_list(text):
        return True
    labels = {line.label for line in labelled_text.to_draft(text, FileReading(reading.options)).lines}
    return len(labels) > 1 or any(map(known_role, labels))


def _is_json_list(text: str) -> bool:
    return text.startswith("[") and text[1:].lstrip().startswith(('{"', '["'))


class ConversationReader:
    """For one file. The keys of JSON `within_cell` of a table are not what the user's column names mean."""

    def __init__(self, reading: FileReading, *, within_cell: bool = False) -> None:
        self._reading = reading
        self._choices = ColumnChoices() if within_cell else reading.options.columns
        self._keys_seen = FileReading() if within_cell else reading
        self.finder = KeyFinder(self._keys_seen, self._choices)

    def add_conversation(self, draft: Draft, conversation: str | list[Any]) -> None:
        """Adds messages, labelled lines, or a text that holds either."""
        if isinstance(conversation, str) and _is_json_list(conversation):
            conversation = parse_json(conversation)
        if isinstance(conversation, str):
            self._add_labelled_text(draft, conversation)
        elif all(isinstance(line, str) for line in conversation):
            self._add_labelled_text(draft, "\n".join(conversation))
        else:
            self.add_messages(draft, conversation)

    def _add_labelled_text(self, draft: Draft, text: str) -> None:
        parsed = labelled_text.to_draft(text, self._reading)
        draft.lines = parsed.lines
        draft.non_speech = parsed.non_speech
        draft.account.add(parsed.account)
        for fact, value in parsed.facts.items():
            draft.add_non_speech(fact, value)

    def add_messages(self, draft: Draft, messages: Sequence[Any]) -> None:
        """What else all of them have in common becomes a fact."""
        if common := MessageList(draft, self.finder, self._choices).add(messages):
            self.add_facts(draft, common)

    def add_segments(self, draft: Draft, segments: Sequence[Any]) -> None:
        """Adds WhisperX's segments, joining those in which one speaker goes on."""
        entries = [self._segment_entry(draft, segment, number) for number, segment in enumerate(segments, 1)]
        draft.add_entries(entries, Unit.MESSAGE)
        without_speaker = [entry for entry in entries if entry.label == UNKNOWN_SPEAKER and entry.text]
        if len(without_speaker) == len(draft.lines):
            raise no_speakers()
        for entry in without_speaker:
            draft.account.note(outcomes.SPEAKER_UNKNOWN, Unit.MESSAGE, place(Unit.MESSAGE, entry.number), entry.text)
            draft.facts["segments_without_speaker"] = str(len(without_speaker))
        for key in ("text", "word_segments"):
            if key in draft.facts:
                draft.note_column(outcomes.REPEAT, Unit.VALUE, key, [draft.facts.pop(key)])
        draft.join_consecutive_lines()

    def _segment_entry(self, draft: Draft, segment: Any, number: int) -> Entry:
        if not isinstance(segment, dict):
            return Entry(UNKNOWN_SPEAKER, as_text(segment), number=number)
        keys = self.finder.keys_of(segment)
        for key in keys.others:
            draft.note_column(outcomes.DETAIL, Unit.VALUE, key, [as_text(segment[key])])
        speaker, text, start, end = (
            as_text(segment[key]).strip() if key else "" for key in (keys.speaker, keys.text, keys.start, keys.end)
        )
        return Entry(speaker or _speaker_of_most_words(segment), text, start, end, number=number)

    def add_facts(self, draft: Draft, members: Mapping[str, object]) -> None:
        """Adds an object's members as facts, except that its id and subject become the draft's own."""
        facts = _as_facts(members)
        for key in list(filter(self._choices.is_ignored, facts)):
            draft.note_column(IGNORED, Unit.VALUE, key, [facts.pop(key)])
        draft.account.count(outcomes.FACT, Unit.VALUE, len(facts))
        roles = dict.fromkeys([*members, *facts], "")
        id_key = self._choices.find(facts, "session", _SESSION_NAMES)
        if id_key and not draft.name:
            run_key = self._choices.find(facts, "run", columns.RUN) or ""
            draft.name = columns.session_name(facts.pop(run_key, ""), facts[id_key])
            roles |= {run_key: "run", id_key: "session"}
            if name_key(id_key) != name_key(self._reading.options.subject_field or ""):
                del facts[id_key]
        if subject_key := columns.find(filter(self._choices.is_free, facts), columns.SUBJECT):
            draft.subject = facts.pop(subject_key)
        self._keys_seen.see_columns(roles)
        draft.facts.update(facts)


def _speaker_of_most_words(segment: Mapping[str, Any]) -> str:
    if not isinstance(segment.get("words"), list):
        return UNKNOWN_SPEAKER
    word_counts = Counter(text_under(word, columns.SPEAKER) for word in segment["words"])
    del word_counts[""]
    return max(word_counts, key=lambda speaker: word_counts[speaker], default=UNKNOWN_SPEAKER)


def _as_facts(members: Mapping[str, object]) -> dict[str, str]:
    """Each member that is not empty as text, and likewise each one inside a member called “facts”."""
    texts = {key: as_text(value).strip() for key, value in members.items() if key != "facts"}
    nested = members.get("facts")
    if isinstance(nested, dict):
        for key, value in nested.items():
            texts[key] = as_text(value)
    elif nested:
        texts["facts"] = as_text(nested).strip()
    return {key: text for key, text in texts.items() if text not in ("", "[]", "{}")}
