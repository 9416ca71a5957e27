"""Which of a file's speakers is the counselor."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from psiarena.errors import UserError
from psiarena.formats.files import columns
from psiarena.language import _
from psiarena.records import Speaker
from psiarena.text import name_key

TEXT_ROLE = "text"  # of a label that is nobody's, and stays within the turn above
UNKNOWN_SPEAKER = "UNKNOWN"  # of speech that the file gives to nobody
SYSTEM_LABELS = frozenset({"system", "developer", "tool", "function", "系统"})
_BOT_LABELS = columns.names("assistant ai bot chatbot gpt chatgpt agent 助手 ai助手 机器人 智能体")
_COUNSELOR_LABELS = _BOT_LABELS + columns.names(
    "counselor counsellor therapist psychotherapist psychologist clinician doctor coach helper "
    "supporter listener provider sys t th co "
    "咨询师 心理咨询师 心理师 咨商师 治疗师 心理治疗师 心理医生 医生 辅导员 支持者 倾听者 咨 "
    "諮詢師 心理諮詢師 諮商師 心理師 治療師 "
    "therapeut therapeutin psychotherapeut psychotherapeutin psychologe psychologin berater beraterin arzt ärztin"
)
_CLIENT_LABELS = columns.names(
    "client patient seeker helpseeker user usr human visitor counselee caller cl pt "
    "来访者 来访 来询者 求助者 当事人 个案 案主 患者 病人 用户 访 來訪者 個案 當事人 "
    "klient klientin patientin ratsuchende ratsuchender kl"
)
_ROLES = dict.fromkeys(_COUNSELOR_LABELS, Speaker.COUNSELOR) | dict.fromkeys(_CLIENT_LABELS, Speaker.CLIENT)
# C may stand for counselor and P for psychologist, so these mean the client only opposite a known counselor.
CLIENT_INITIALS = frozenset("cpk")
_NUMBERED = re.compile(r"(?:speaker|spk|s|sprecher|说话人|发言人|unknown)\d*|speaker[a-z]|unknownspeaker")
REMARK = re.compile(r"[(（][^()（）]*[)）]$")


class UnknownSpeakers(UserError):
    """The labels do not say who the counselor is. `first_lines` has what each speaker says first."""

    def __init__(self, first_lines: Mapping[str, str]) -> None:
        self.first_lines = dict(sorted(first_lines.items(), key=lambda item: label_key(item[0])))
        shown = []
        for label, line in self.first_lines.items():
            beginning = " ".join(line.split())[:60]
            shown.append(f"{label}: “{beginning}”")
        super().__init__(
            _("It is not clear who the counselor is. The speakers begin: {lines}.", lines="; ".join(shown[:12])),
            _("Name the counselor with --counselor, or settle a label with --speaker LABEL=counselor, client or text."),
        )


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """What the spellings of one label have in common. A label of punctuation alone stays as it is."""
    return name_key(label) or label


@lru_cache(maxsize=4096)
def role_key(label: str) -> str:
    """A label without the turn number or remark that transcribers add: T12, Client (crying), 咨询师（王）."""
    return name_key(REMARK.sub("", label)).rstrip("0123456789")


def known_role(label: str) -> Speaker | None:
    return _ROLES.get(role_key(label))


def is_bot(label: str) -> bool:
    return role_key(label) in _BOT_LABELS


def is_numbered(label: str) -> bool:
    """Whether a program made the label up, as SPEAKER_00. It then means someone else in every recording."""
    return bool(_NUMBERED.fullmatch(label_key(label)))


def are_role_labels(labels: Collection[str]) -> bool:
    """Whether these, the values of some column or key, name a counselor, a client and nobody else."""
    found = _roles_by_label({label for label in labels if label_key(label) not in SYSTEM_LABELS}, {})
    return set(found.values()) == set(Speaker)


class SpeakerChoices:
    """What the user says about labels. It outranks what they seem to mean."""

    def __init__(self, counselor: Collection[str], speakers: Mapping[str, str]) -> None:
        self._counselors = {label_key(name) for name in counselor}
        self._roles = {label_key(label): role for label, role in speakers.items()}

    def __bool__(self) -> bool:
        return bool(self._counselors or self._roles)

    def role_of(self, label: str) -> str | None:
        """What the user called this label: a Speaker, or TEXT_ROLE."""
        for key in (label_key(label), role_key(label)):
            if key in self._roles:
                return self._roles[key]
        return Speaker.COUNSELOR if self._is_the_counselor(label) else None

    def _is_the_counselor(self, label: str) -> bool:
        return label_key(label) in self._counselors or role_key(label) in self._counselors

    def roles(self, labels: Collection[str]) -> dict[str, Speaker | None]:
        """The role of each of one session's speakers, or None where it is unknown.

        Where someone whom the user named as the counselor speaks, everyone else is the client. Where the user
        settled a label, and one speaker and one role are left over, they belong together.
        """
        chosen = {label: Speaker(role) for label in labels if (role := self.role_of(label))}
        if any(map(self._is_the_counselor, labels)):
            return {label: chosen.get(label, Speaker.CLIENT) for label in labels}
        found = _roles_by_label(labels, chosen)
        unknown = {label_key(label) for label, role in found.items() if role is None}
        free_roles = set(Speaker) - set(found.values())
        if chosen and len(unknown) == len(free_roles) == 1:
            [free_role] = free_roles
            return {label: role or free_role for label, role in found.items()}
        return found


def _roles_by_label(labels: Collection[str], chosen: Mapping[str, Speaker]) -> dict[str, Speaker | None]:
    found = {label: chosen.get(label) or known_role(label) for label in labels}
    if Speaker.COUNSELOR in found.values():
        for label in labels:
            if found[label] is None and role_key(label) in CLIENT_INITIALS:
                found[label] = Speaker.CLIENT
    return found
