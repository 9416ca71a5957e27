"""What survey tools add to a table of answers. docs/ratings.md says where each fact comes from."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from psiarena.formats.files import columns
from psiarena.text import name_key

_Keys = Sequence[str]  # a header, as `name_key` gives it
_TIMESTAMP = columns.names("Timestamp 时间戳记 時間戳記 Zeitstempel")
_EMAIL = columns.names("Email_Address Username 电子邮件地址 E-Mail-Adresse")
_RECORD_ID = columns.names("record_id study_id participant_id")
_IMPORT_ID = re.compile(r"\{\W*ImportId\W*:")
_QUESTION_NUMBER = re.compile(r"^\d{1,3}\s*(?:、|[.．](?!\d))\s*")
# One row of a grid of questions, as in “Question [Row]”, “Question - Row” and “Question—Row”.
_GRID_ROW = re.compile(r".*\S\s*\[(.+)\]|.*(?:\s-\s|—)\s*(.+)", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class SurveyTool:
    name: str
    wrote: Callable[[_Keys], bool]
    own_columns: columns.Names
    own_pattern: str = ""  # for those whose names the survey's maker chooses in part
    record_id: columns.Names = ()  # its usual names; under any other, it is the first column
    respondent: columns.Names = ()  # its own columns that name the rater, where nothing else does
    has_question_row: bool = False  # under the header
    numbers_questions: bool = False  # in their headings
    numbers_choices_from_one: bool = False  # unless the survey's maker gave them other codes
    no_answer: tuple[str, ...] = ()
    no_answer_codes: tuple[str, ...] = ()  # only where they are off the scale
    trials: Mapping[str, columns.Names] = field(default_factory=dict)  # by column, what marks a response as not real
    instance: columns.Names = ()  # the column that is filled in where a row repeats a form of the record above

    def record_position(self, header: Sequence[str]) -> int | None:
        if not self.record_id:
            return None
        return header.index(columns.find(header, self.record_id) or header[0])


def _has_several(keys: _Keys, names: columns.Names) -> bool:
    return len(set(keys) & set(names)) > 1


def _is_qualtrics(keys: _Keys) -> bool:
    is_marked = any(key in keys for key in columns.names("ResponseId RecordedDate DistributionChannel"))
    return is_marked and _has_several(keys, QUALTRICS.own_columns)


def _is_redcap(keys: _Keys) -> bool:
    if any(key.startswith("redcap") for key in keys) or "repeatinstrument" in keys:
        return True
    return any(key in _RECORD_ID for key in keys) and any(key.endswith("complete") for key in keys)


QUALTRICS = SurveyTool(
    name="Qualtrics",
    wrote=_is_qualtrics,
    own_columns=columns.names(
        "StartDate EndDate Status IPAddress Progress Duration_in_seconds Finished RecordedDate ResponseId "
        "RecipientLastName RecipientFirstName RecipientEmail ExternalReference LocationLatitude LocationLongitude "
        "DistributionChannel UserLanguage ResponseSet ExternalDataReference EmailAddress LocationAccuracy"
    ),
    own_pattern=r".+_DO(?:_.+)?",  # the order in which questions were shown
    has_question_row=True,
    numbers_choices_from_one=True,
    trials={
        "status": columns.names("1 2 8 Survey_Preview Survey_Test Spam"),
        "distributionchannel": columns.names("preview test"),
    },
)
_REDCAP = SurveyTool(
    name="REDCap",
    wrote=_is_redcap,
    own_columns=columns.names("Event_Name Repeat_Instrument Repeat_Instance Data_Access_Group Survey_Identifier"),
    own_pattern=r"redcap[_ ].+|.+[_ ](?:complete|timestamp)|Complete\?",
    record_id=_RECORD_ID,
    instance=columns.names("redcap_repeat_instance Repeat_Instance"),
)
_WENJUANXING = SurveyTool(
    name="问卷星",
    wrote=lambda keys: "提交答卷时间" in keys or _has_several(keys, columns.names("所用时间 来源详情 来自IP")),
    own_columns=columns.names("序号 提交答卷时间 所用时间 来源 来源详情 来自IP 总分"),
    numbers_questions=True,
    numbers_choices_from_one=True,
    no_answer=("(空)", "(跳过)"),
    no_answer_codes=("-2", "-3"),
)
_GOOGLE_FORMS = SurveyTool(
    name="Google Forms",
    wrote=lambda keys: keys[0] in _TIMESTAMP,
    own_columns=_TIMESTAMP + _EMAIL,
    respondent=_EMAIL,
)


def tool_that_wrote(header: Sequence[str]) -> SurveyTool | None:
    keys = [name_key(heading) for heading in header]
    return next((tool for tool in (QUALTRICS, _REDCAP, _WENJUANXING, _GOOGLE_FORMS) if tool.wrote(keys)), None)


def is_import_ids(row: Sequence[str]) -> bool:
    """Whether it is the last of Qualtrics' rows of headings."""
    return any(_IMPORT_ID.match(cell) for cell in row)


def is_question_row(header: Sequence[str], row: Sequence[str]) -> bool:
    """Its words may be in any language, but every response has digits in its dates and its duration."""
    dated = columns.names("StartDate EndDate RecordedDate Duration_in_seconds Progress")
    cells = [cell for heading, cell in zip(header, row, strict=False) if name_key(heading) in dated]
    if cells:
        return all(cell and not re.search(r"\d", cell) for cell in cells)
    ids = [cell for heading, cell in zip(header, row, strict=False) if name_key(heading) == "responseid"]
    return any(cell and not cell.startswith("R_") for cell in ids)


def without_number(question: str) -> str:
    return _QUESTION_NUMBER.sub("", question)


def grid_row(question: str) -> str:
    """Empty for a question that is no row of a grid."""
    match = _GRID_ROW.fullmatch(question)
    return (match[1] or match[2]).strip() if match else ""
