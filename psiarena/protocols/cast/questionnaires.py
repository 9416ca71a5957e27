"""Questionnaires are rubrics whose groups are the outcomes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from psiarena.data import DATA
from psiarena.errors import UserError
from psiarena.figures import listing
from psiarena.formats.rubrics.reader import load_rubric
from psiarena.language import _
from psiarena.protocols.cast.outcomes import ITEM_GROUPS
from psiarena.protocols.cast.scoring_keys import scoring_keys
from psiarena.rubric import Dimension, Group, Rubric
from psiarena.text import name_key

_BUILT_IN = "short"


def _refuse_scoring_key(name: str) -> None:
    for key_name, key in scoring_keys().items():
        if name_key(key_name) == name_key(name):
            raise UserError(
                _("{name} ships as a scoring key, without its wording.", name=key.title),
                _(
                    "If you may use it, fill in the sheet that `psiarena cast key {key} --output FILE` writes, and name that file.",
                    key=key_name,
                ),
            )


def _load_one(name: str) -> Rubric:
    _refuse_scoring_key(name)
    rubric = load_rubric(str(DATA / "cast" / "short.toml") if name == _BUILT_IN else name)
    # Without anchors nothing tells the client which end is which, and the key could not be applied.
    if unworded := [item.id for item in rubric.dimensions if not (item.statement and item.anchors)]:
        raise UserError(
            _("{path}: these items lack their text or anchors: {names}.", path=name, names=listing(unworded)),
            _("Write the anchors from the lowest level to the highest, or just the two ends, with | between them."),
        )
    if unknown := [group.id for group in rubric.groups if group.id.casefold() not in ITEM_GROUPS]:
        raise UserError(
            _("{path}: “{name}” is not an outcome.", path=name, name=unknown[0]),
            _("Set “group” to one of: {names}.", names=", ".join(ITEM_GROUPS)),
        )
    return rubric


def load_questionnaire(names: Sequence[str]) -> Rubric:
    """One rubric with the items of all that are named, in their own order. With none named, it is our own."""
    parts = [_load_one(name) for name in dict.fromkeys(names or [_BUILT_IN])]
    items: list[Dimension] = []
    groups: dict[str, Group] = {}
    for part in parts:
        items += [replace(item, group=item.group.casefold()) for item in part.dimensions]
        for group in part.groups:
            outcome = group.id.casefold()
            groups.setdefault(outcome, replace(group, id=outcome, sees_card=True))
    if repeated := [key for key, count in Counter(item.id for item in items).items() if count > 1]:
        raise UserError(_("The id “{id}” is used twice.", id=repeated[0]), _("Change one of them."))
    about = next((part.about for part in parts if part.about), {})
    return Rubric("+".join(part.name for part in parts), tuple(groups.values()), tuple(items), about=about)
