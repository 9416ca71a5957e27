"""What is known about sessions beside their words, to choose or group them by: a card's theme, an imported column."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psiarena.errors import NotFound
from psiarena.figures import listing
from psiarena.formats.transcripts.cards import theme_key, theme_name
from psiarena.language import _, current_language
from psiarena.records import Session
from psiarena.store import sessions
from psiarena.store.study import Study
from psiarena.text import name_key

THEME = "theme"
_THEME_IN_CHINESE = "主题"


@dataclass(frozen=True)
class Requirement:
    fact: str
    value: str  # empty for the sessions that lack the fact


def _fact_key(fact: str) -> str:
    key = name_key(fact)
    return THEME if key == _THEME_IN_CHINESE else key


def _value_key(fact: str, value: str) -> str:
    """Punctuation counts, unlike in names: 1.5 is not 15."""
    tidy = " ".join(value.split())
    return (theme_key(tidy) if _fact_key(fact) == THEME else tidy).casefold()


def shown_value(fact: str, value: str | None) -> str:
    if value is None:
        return _("(not given)")
    return theme_name(value, current_language()) if _fact_key(fact) == THEME else value


class Facts:
    """The facts of some sessions. Case makes no difference to a name or a value, and the first spelling is shown."""

    def __init__(self, study: Study, listed: Sequence[Session]) -> None:
        self._names: dict[str, str] = {}
        self._values: dict[str, dict[int, str]] = defaultdict(dict)
        imported = sessions.facts_by_session(study, [session.id for session in listed])
        for session in listed:
            # A column that the user called "language" or "subject" wins over ours, but a card's own theme stands.
            self._add(session, {"language": session.language, "subject": session.subject})
            self._add(session, imported[session.id])
            self._add(session, {THEME: session.theme})

    def _add(self, session: Session, facts: Mapping[str, str]) -> None:
        for name, written in facts.items():
            key = _fact_key(name)
            if value := " ".join(str(written).split()):
                self._names.setdefault(key, THEME if key == THEME else name)
                self._values[key][session.id] = theme_key(value) if key == THEME else value

    @property
    def names(self) -> list[str]:
        return sorted(self._names.values(), key=lambda name: (name != THEME, name.casefold()))

    def groups(self, fact: str, listed: Sequence[Session]) -> dict[str | None, list[Session]]:
        """In the order of their values, with the sessions that lack the fact last, under None."""
        if _fact_key(fact) not in self._names:
            raise NotFound(
                _("These sessions have no fact “{name}”.", name=fact),
                _("Their facts: {names}.", names=listing(self.names, 30)),
                about="by",
            )
        values = self._values[_fact_key(fact)]
        spellings: dict[str, str] = {}
        grouped: dict[str, list[Session]] = defaultdict(list)
        for session in listed:
            if value := values.get(session.id):
                grouped[spellings.setdefault(_value_key(fact, value), value)].append(session)
        found: dict[str | None, list[Session]] = {value: grouped[value] for value in sorted(grouped, key=_order)}
        if lacking := [session for session in listed if session.id not in values]:
            found[None] = lacking
        return found

    def _having(self, requirement: Requirement, listed: Sequence[Session]) -> list[Session]:
        fact = requirement.fact
        groups = self.groups(fact, listed)
        for value, members in groups.items():
            if _value_key(fact, value or "") == _value_key(fact, requirement.value):
                return members
        raise NotFound(
            _("No session has “{value}” as its {fact}.", value=requirement.value, fact=fact),
            _("Its values: {names}.", names=listing([shown_value(fact, value) for value in groups if value], 30)),
            about="where",
        )

    def meeting(self, requirements: Sequence[Requirement], listed: Sequence[Session]) -> list[Session]:
        """Several values of one fact are alternatives. Different facts must all hold."""
        allowed: dict[str, set[Session]] = defaultdict(set)
        for requirement in requirements:
            allowed[_fact_key(requirement.fact)].update(self._having(requirement, listed))
        return [session for session in listed if all(session in members for members in allowed.values())]


def _order(value: str) -> tuple[bool, int, str]:
    """Whole numbers come first, so that visit 10 follows visit 9."""
    is_number = value.isdecimal() and len(value) < 20
    return not is_number, int(value) if is_number else 0, value.casefold()
