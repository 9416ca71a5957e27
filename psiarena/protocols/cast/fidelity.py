"""Whether simulated clients stay in character: their profiles against those of their originals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psiarena.calibration.groups.separation import Match, similarity_to_originals
from psiarena.errors import UserError
from psiarena.language import _
from psiarena.protocols.cast.profile_text import TRAITS, symptoms_of
from psiarena.records import Profile, Session
from psiarena.store.protocols import profiles
from psiarena.store.study import Study
from psiarena.text import name_key
from psiarena.workflows.shared import lookup

_HAN_PAIR_OR_WORD = re.compile(r"(?=([\u3400-\u9fff]{2}))|([^\W\u3400-\u9fff]{3,})")
_Features = Mapping[str, set[str]]  # by part of a profile


@dataclass(frozen=True)
class Fidelity:
    matches: Mapping[str, Match]  # by part of a profile
    without_profile: Sequence[Session]


def _words(text: str) -> set[str]:
    return {pair or word for pair, word in _HAN_PAIR_OR_WORD.findall(text.casefold())}


def _features(profile: Profile) -> _Features:
    fields = profile.fields
    return {
        "problem": _words(fields.get("problem", "")),
        "reasons": _words(fields.get("reasons", "")),
        "symptoms": {name_key(symptom) for symptom in symptoms_of(fields)},
        "traits": {trait + fields[trait] for trait in TRAITS if trait in fields},
    }


def _dice(first: set[str], second: set[str]) -> float | None:
    if not first and not second:
        return None
    return 2 * len(first & second) / (len(first) + len(second))


def measure_fidelity(study: Study, run: str) -> Fidelity:
    simulated: list[_Features] = []
    originals: list[_Features] = []
    subjects = []
    without_profile = []
    for session in lookup.sessions_of(study, [run]):
        own = profiles.current(study, session.id)
        original = profiles.current(study, session.source) if session.source else None
        if own and original:
            simulated.append(_features(own))
            originals.append(_features(original))
            subjects.append(session.subject)
        else:
            without_profile.append(session)
    if not simulated:
        raise UserError(
            _("Run “{run}” has no simulated session with a profile of its own and one of its original.", run=run),
            _("`psiarena cast run` makes both."),
        )
    matches = {}
    for part in simulated[0]:
        overlap = [[_dice(row[part], column[part]) for column in originals] for row in simulated]
        matches[part] = similarity_to_originals(np.array(overlap, float), subjects)
    return Fidelity(matches, without_profile)
