"""Which column or JSON key holds what: by the names that people usually give them, or as the user says.

Each list of names has the likeliest first, in the form that `name_key` gives.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from psiarena.errors import UserError
from psiarena.figures import listing
from psiarena.language import _
from psiarena.text import name_key

Names = tuple[str, ...]
_MOST_COLUMNS_LISTED = 40


def names(words: str) -> Names:
    """The space-separated words as names to look for."""
    return tuple(map(name_key, words.split()))


SESSION = names(
    "session_id session session_name transcript_id conversation_id conv_id dialogue_id dialog_id chat_id case_id "
    "会谈 会谈编号 会谈id 会话 会话编号 会话id 对话编号 对话id sitzung sitzungs_id"
)
ID = names("id 编号")
RUN = names("run 批次")
SUBJECT = names("subject subject_id 个案 个案编号")
SPEAKER = names(
    "speaker role interlocutor from speaker_name author sender who 说话人 发言人 说话者 角色 sprecher rolle"
)
TEXT = names(
    "text utterance_text utterance content value message speech 内容 文本 话语 发言 发言内容 对话内容 inhalt äußerung "
    "body 消息内容"
)
START = names(
    "start start_time timestamp time begin 开始时间 开始 时间 时间戳 zeit beginn start_ms start_time_ms time_ms "
    "timestamp_ms created_at create_time sent_at datetime 发送时间"
)
END = names("end end_time stop 结束时间 结束 ende end_ms end_time_ms")
CONVERSATION = names(
    "turns messages conversations conversation full_conversation dialog dialogue utterances segments transcript chat "
    "chat_messages 对话 逐字稿 对话记录 transkript gespräch"
)
RATER = names("rater rater_id rater_name annotator coder reviewer 评分者 评分人 评分员 评定者 bewerter")
REASON = names("reason rationale comment comments note notes 理由 评分理由 原因 备注 begründung kommentar")


def find(header: Iterable[str], wanted: Names) -> str | None:
    """The heading that has the likeliest of the wanted names."""
    return _find(tuple(header), wanted)


@lru_cache(maxsize=1024)  # a file's objects nearly all have the same keys
def _find(header: Names, wanted: Names) -> str | None:
    headings = {name_key(heading): heading for heading in header}
    for name in wanted:
        if name in headings:
            return headings[name]
    return None


def position(header: Sequence[str], wanted: Names) -> int | None:
    """The index of the heading that `find` gives. Two columns of that name are an error."""
    heading = find(header, wanted)
    if heading is None:
        return None
    keys = [name_key(other) for other in header]
    if keys.count(name_key(heading)) > 1:
        raise repeated(heading)
    return header.index(heading)


def repeated(heading: str) -> UserError:
    return UserError(_("There are two columns for “{name}”.", name=heading), _("Rename or delete one of them."))


def session_name(run: str, session: str) -> str:
    """RUN/ID where a file gives both, unless the id already begins with its run."""
    if run and session and not session.startswith(f"{run}/"):
        return f"{run}/{session}"
    return session


@dataclass(frozen=True)
class ColumnChoices:
    """What the user says about a file's columns or keys. It outranks their names."""

    named: Mapping[str, str] = field(default_factory=dict)  # the heading for each role, such as "session"
    ignored: tuple[str, ...] = ()

    def is_ignored(self, heading: str) -> bool:
        return any(_is_same(heading, name) for name in self.ignored)

    def is_free(self, heading: str) -> bool:
        """Whether the user has said nothing about this heading, so that its name or its cells may decide."""
        return not self.is_ignored(heading) and not any(_is_same(heading, name) for name in self.named.values())

    def find(self, header: Iterable[str], role: str, usual: Names) -> str | None:
        """The heading that the user named for the role, or else the free one with the likeliest of the usual names."""
        if not (self.named or self.ignored):
            return find(header, usual)
        if role not in self.named:
            return find(filter(self.is_free, header), usual)
        alike = [heading for heading in header if _is_same(heading, self.named[role])]
        if self.named[role] in alike:
            return self.named[role]
        return alike[0] if alike else None

    def position(self, header: Sequence[str], role: str, usual: Names) -> int | None:
        """The index of the heading that `find` gives. Two columns that it could mean are an error."""
        heading = self.find(header, role, usual)
        if heading is None:
            return None
        is_named_exactly = self.named.get(role) == heading and header.count(heading) == 1
        if not is_named_exactly and sum(_is_same(heading, other) for other in header) > 1:
            raise repeated(heading)
        return header.index(heading)

    def absent_from(self, seen: Iterable[str]) -> list[str]:
        """The names that the user gave and that are not among these headings."""
        headings = list(seen)
        given = [*self.named.values(), *self.ignored]
        return [name for name in given if not any(_is_same(heading, name) for heading in headings)]

    def check(self, seen: Sequence[str]) -> None:
        """Refuses a name that none of the headings has, since a misspelt one would change nothing."""
        if absent := self.absent_from(seen):
            raise UnknownColumns(_("There is no column or key “{name}”.", name=absent[0]), seen)


def _is_same(heading: str, name: str) -> bool:
    """A heading of punctuation alone, such as “#”, must be named exactly."""
    return (name_key(heading) or heading) == (name_key(name) or name)


class UnknownColumns(UserError):
    """The file can be read once the user says what its columns are. A form shows `cause`, and offers `seen`."""

    def __init__(self, cause: str, seen: Iterable[str], command: str = "") -> None:
        """`command` comes from `suggested_command`."""
        self.cause = cause
        self.seen = [heading for heading in dict.fromkeys(seen) if heading]
        found = _("The file has: {names}.", names=listing(self.seen, _MOST_COLUMNS_LISTED))
        next_step = _("Say which is which, as in: {command}", command=command) if command else ""
        super().__init__(f"{cause} {found}", next_step, about="column")


def suggested_command(command: str, path: Path, named: Mapping[str, str], others: Sequence[str] = ()) -> str:
    """`psiarena COMMAND PATH` with a --column for each role. Where no heading suggests itself, NAME stands for it."""
    words = ["psiarena", command, str(path)]
    for role, heading in named.items():
        words += ["--column", f"{role}={heading or 'NAME'}"]
    return " ".join(map(_quoted, [*words, *others]))


def flag(name: str, value: str) -> str:
    """A flag with its value, for a message to suggest."""
    return f"{name} {_quoted(value)}"


def _quoted(word: str) -> str:
    """In double quotes, which every shell takes. A heading matches without its punctuation, so nothing can expand."""
    if re.fullmatch(r"[\w@+=:,./-]+", word):
        return word
    return '"' + re.sub(r'["$`!]', " ", word) + '"'
