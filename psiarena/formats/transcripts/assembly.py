"""The step from one file's drafts to its transcripts: names, roles, subjects, and only what the client saw."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from psiarena.errors import UserError
from psiarena.formats.files import columns, limits
from psiarena.formats.files.account import Unit
from psiarena.formats.transcripts import outcomes, speakers
from psiarena.formats.transcripts.draft import Draft, Line, SavedSession, no_speakers
from psiarena.formats.transcripts.reading import FileReading, SeenLabel
from psiarena.language import _
from psiarena.records import Speaker, Transcript, Utterance, action_line
from psiarena.text import name_key, without_reasoning

_MOST_LABELS_SEEN = 200
_FIRST_TURNS_KEPT = 40


def to_transcripts(drafts: Iterable[Draft], stem: str, reading: FileReading) -> Iterator[Transcript]:
    """Unnamed sessions take the stem, numbered if there are several. The file may still be refused at its end."""
    drafts = iter(drafts)
    first_two = list(islice(drafts, 2))
    is_alone = len(first_two) == 1
    names: set[str] = set()
    unknown: dict[str, Line] = {}
    has_content = False
    for number, draft in enumerate(chain(first_two, drafts), 1):
        name = draft.name or (stem if is_alone else f"{stem}-{number}")
        if name in names:
            raise UserError(_("Two sessions have the id “{name}”.", name=name), _("Give each session its own id."))
        names.add(name)
        has_content = has_content or bool(draft.lines or draft.name)
        if (roles := _roles(draft, reading)) is None:
            _note_unknown(draft, unknown, reading)
        elif not unknown:
            transcript = _transcript(draft, name, roles, reading.options.subject_field)
            reading.account.add(draft.account, "" if is_alone else name)
            yield transcript
    if not has_content:
        raise no_speakers()
    if unknown:
        raise speakers.UnknownSpeakers({line.label: line.text for line in unknown.values()})


def _note_unknown(draft: Draft, first_lines: dict[str, Line], reading: FileReading) -> None:
    """`first_lines` has what each speaker says first, under the key of that speaker's label."""
    if not first_lines:
        reading.first_turns = [(line.label, line.text) for line in draft.lines[:_FIRST_TURNS_KEPT]]
    for line in draft.lines:
        first_lines.setdefault(speakers.label_key(line.label), line)


def _roles(draft: Draft, reading: FileReading) -> dict[str, Speaker] | None:
    """The role of each of the draft's labels, or None if any is unknown."""
    choices = reading.options.speaker_choices
    first_words = {line.label: line.text for line in reversed(draft.lines)}
    as_text = {label for label in first_words if choices.role_of(label) == speakers.TEXT_ROLE}
    if as_text:
        _join_to_turn_above(draft, as_text)
    roles = choices.roles(first_words.keys() - as_text)
    for label, words in first_words.items():
        role = speakers.TEXT_ROLE if label in as_text else roles[label] or ""
        is_new = label not in reading.labels and len(reading.labels) < _MOST_LABELS_SEEN
        if is_new or (not role and reading.labels.get(label, SeenLabel("", "")).role):  # unknown in any session
            reading.labels[label] = SeenLabel(words, role)
    known = {label: role for label, role in roles.items() if role}
    return known if len(known) == len(roles) else None


def _join_to_turn_above(draft: Draft, labels: set[str]) -> None:
    lines: list[Line] = []
    for line in draft.lines:
        if line.label not in labels:
            lines.append(line)
            continue
        text = line.text if line.label == speakers.UNKNOWN_SPEAKER else f"{line.label}: {line.text}"
        draft.account.note(outcomes.LABEL_AS_TEXT, Unit.PASSAGE, "", text)
        if lines:
            lines[-1] = lines[-1]._replace(text=f"{lines[-1].text}\n{text}")
        else:
            draft.add_non_speech("title", text)
    draft.lines = lines


def _transcript(draft: Draft, name: str, roles: Mapping[str, Speaker], subject_field: str | None) -> Transcript:
    lines = draft.lines if draft.is_exact else _as_the_client_saw(draft, roles)
    limits.check_turn(max((line.text for line in lines), key=len, default=""))
    utterances = tuple([Utterance(roles[label], text, start, end) for label, text, start, end in lines])
    subject = _subject(draft, name, subject_field)
    if draft.saved is None:
        return Transcript(name=name, utterances=utterances, subject=subject, facts=_all_facts(draft))
    return SavedSession(
        name=name,
        utterances=utterances,
        subject=subject,
        facts=_all_facts(draft),
        confidential=draft.saved.confidential,
        card=draft.saved.card,
        source=draft.saved.source,
    )


def _as_the_client_saw(draft: Draft, roles: Mapping[str, Speaker]) -> Sequence[Line]:
    lines = []
    for line in draft.lines:
        if ("<" in line.text or "[" in line.text) and roles[line.label] == Speaker.COUNSELOR:
            seen = _without_reasoning(line)
            if seen != line.text:
                draft.account.note(outcomes.REASONING, Unit.PASSAGE, "", line.text.removesuffix(seen))
            if seen:
                lines.append(line._replace(text=seen))
        else:
            lines.append(line)
    return lines


def _without_reasoning(line: Line) -> str:
    """In a person's turn, a tag that is never closed is the transcriber's remark. Actions stay as they are."""
    if not (speakers.is_bot(line.label) or "</" in line.text or "[/" in line.text):
        return line.text
    passages = Utterance(Speaker.COUNSELOR, line.text).passages
    seen = [
        action_line(passage.text) if passage.is_action else without_reasoning(passage.text).strip()
        for passage in passages
    ]
    return "\n".join(filter(None, seen))


def _all_facts(draft: Draft) -> dict[str, str]:
    """The draft's facts, with each kind of its non-speech added to the fact of that name."""
    facts = dict(draft.facts)
    for kind, texts in draft.non_speech.items():
        earlier = [facts[kind]] if kind in facts else []
        facts[kind] = "\n".join(earlier + texts)
    return facts


def _subject(draft: Draft, name: str, column: str | None) -> str | None:
    if column is None:
        return draft.subject
    for fact, value in draft.facts.items():
        if name_key(fact) == name_key(column):
            return value
    if draft.subject and name_key(column) in columns.SUBJECT:
        return draft.subject
    raise UserError(
        _("Session {name} has no single value of “{column}” to be its subject.", name=name, column=column),
        _("Name a column that has one value for each session. It has: {facts}.", facts=", ".join(draft.facts) or "-"),
        about="subject_column",
    )
