"""How an exam lies in a study.

A participant's answers to one case are a session of the run, under a name that says nothing. Who wrote it and when
is in its subject and facts, which never enter a pack. Their ticks belong to a session without a transcript, in a run
of its own so that no round or judge meets it.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from psiarena.errors import UsageError, UserError
from psiarena.figures import listing
from psiarena.language import _, speaking
from psiarena.protocols.exam.answer_text import formatted_alike, reveals_writer
from psiarena.protocols.exam.definition import Case, Exam
from psiarena.protocols.exam.exam_file import load_exam
from psiarena.records import Run, Session, Speaker, Utterance, content_hash
from psiarena.round_records import Round
from psiarena.run_settings import RunSettings
from psiarena.store import about, rubrics, runs, sessions
from psiarena.store.protocols import exams
from psiarena.store.study import Study, open_study
from psiarena.text import name_key
from psiarena.workflows.rating import sampling

PRE = "pre"
POST = "post"
_WORD_LIMIT = "word_limit"
DEFAULT_RUN = "exam"
_PHASE_WORDS = {
    PRE: ("pre", "pretest", "pretraining", "before", "baseline", "前测", "培训前", "前"),
    POST: ("post", "posttest", "posttraining", "after", "后测", "培训后", "后"),
}


def phase_of(text: str) -> str | None:
    for phase, words in _PHASE_WORDS.items():
        if name_key(text) in words:
            return phase
    return None


@dataclass(frozen=True)
class Sitting:
    """One participant taking the exam in one phase. Its fields are stored as the facts of their sessions."""

    participant: str
    group: str
    phase: str
    model: str = ""  # a model's settings, as JSON; empty for a person

    @property
    def label(self) -> str:
        return f"{self.participant} ({self.phase})"


@dataclass(frozen=True)
class ExamChoice:
    """An exam and a language are chosen when a run begins. Named later, they must be the same."""

    run: str = DEFAULT_RUN
    file: Path | None = None
    language: str | None = None


@dataclass(frozen=True)
class ExamRun:
    study: Study
    run: Run  # of the open answers
    ticks_run: Run
    exam: Exam

    @property
    def rubric(self) -> str:
        return str(self.run.settings.rubric)

    @property
    def has_word_limit(self) -> bool:
        """Format 1 held models' open answers to 100 words. A run that began so goes on so, for all its models alike."""
        return bool(self.run.settings.models_and_prompts.get(_WORD_LIMIT, True))

    def sittings_by_session(self, run: Run) -> dict[Session, Sitting]:
        """Who wrote each finished session of one of the two runs."""
        found = {session: sessions.facts(self.study, session.id) for session in sessions.listed(self.study, run)}
        if foreign := [session.name for session, facts in found.items() if "participant" not in facts]:
            raise UserError(_("These sessions are not exam answers: {names}.", names=listing(foreign)))
        return {session: Sitting(**facts) for session, facts in found.items()}

    def sittings(self) -> list[Sitting]:
        with_ticks = self.sittings_by_session(self.ticks_run).values()
        with_open_answers = self.sittings_by_session(self.run).values()
        return list(dict.fromkeys([*with_ticks, *with_open_answers]))

    def ticks_session(self, sitting: Sitting) -> Session:
        return self._session(self.ticks_run, sitting, case_id=None)

    def case_session(self, sitting: Sitting, case: Case) -> Session:
        return self._session(self.run, sitting, case_id=case.id)

    def _session(self, run: Run, sitting: Sitting, case_id: str | None) -> Session:
        """A new one is pending until it is stored."""
        name = content_hash([about.fact(self.study, "id"), sitting.participant, sitting.phase, case_id])[:10]
        if known := sessions.find(self.study, run, name):
            return known
        subject = f"{self.run.name}:{sitting.participant}"
        return sessions.add(self.study, run, name, confidential=False, subject=subject, pending=True)

    def transcript(self, sitting: Sitting, case: Case, answers: Sequence[str]) -> list[Utterance]:
        """The case's questions as the client's words, and the answers as the counselor's."""
        # A participant who shares the patient's name must not be known by the gap.
        names_to_hide = [] if sitting.participant in case.text else [sitting.participant]
        with speaking(self.exam.language):
            no_answer = _("(no answer)")
        utterances = []
        for question, answer in zip(case.questions_by_id.values(), answers, strict=True):
            utterances.append(Utterance(Speaker.CLIENT, question))
            utterances.append(Utterance(Speaker.COUNSELOR, formatted_alike(answer, names_to_hide) or no_answer))
        return utterances

    def store(self, session: Session, sitting: Sitting, transcript: Sequence[Utterance] = ()) -> None:
        sessions.set_transcript(self.study, session, transcript, asdict(sitting), self.exam.language)

    def make_confidentiality_uniform(self, *, confidential: bool = False) -> None:
        """A pack carries this flag, so answers that differed in it would show which are people's."""
        all_sessions: list[Session] = []
        for run in (self.run, self.ticks_run):
            all_sessions += sessions.listed(self.study, run)
            all_sessions += sessions.listed(self.study, run, pending=True)
        if confidential or any(session.confidential for session in all_sessions):
            with self.study.transaction():
                for session in all_sessions:
                    sessions.set_confidential(self.study, session, True)

    def revealing_sessions(self) -> list[str]:
        """The names of those whose answers speak of their writer or the training."""
        names = []
        for session in sessions.listed(self.study, self.run):
            utterances = sessions.utterances(self.study, session.id)
            if any(reveals_writer(said.text) for said in utterances if said.speaker == Speaker.COUNSELOR):
                names.append(session.name)
        return names


def _known_spelling(name: str, known: Sequence[str]) -> str:
    name = name.strip()
    return next((other for other in known if other.casefold() == name.casefold()), name)


def checked_sitting(sitting: Sitting, known: Sequence[Sitting]) -> Sitting:
    """The sitting in the spellings already in use. A name stands for one person or model, in one group."""
    name = _known_spelling(sitting.participant, [other.participant for other in known])
    group = _known_spelling(sitting.group, [other.group for other in known])
    if not name or not group:
        raise UserError(_("The participant or the group is missing."), _("Fill it in."))
    if any(other.participant == name and (other.group, other.model) != (group, sitting.model) for other in known):
        raise UserError(
            _("“{name}” has sat this exam in another group, or with other settings.", name=name), _("Use another name.")
        )
    return replace(sitting, participant=name, group=group)


def run_names(study: Study) -> list[str]:
    """Of the study's exam runs, oldest first."""
    return exams.run_names(study)


def _ticks_run(study: Study, name: str) -> Run:
    return runs.ensure(study, f"{name}-knowledge")


def open_exam(study: Study, name: str) -> ExamRun:
    run = runs.find(study, name)
    spec = exams.spec_of(study, run) if run else None
    if run is None or spec is None:
        raise UserError(
            _("The study has no exam run “{name}”.", name=name),
            _(
                "Its exam runs: {names}. `psiarena exam sit` or `exam import` starts one.",
                names=listing(run_names(study)),
            ),
        )
    return ExamRun(study=study, run=run, ticks_run=_ticks_run(study, name), exam=Exam.from_spec(spec))


def chosen_exam(study_path: Path, choice: ExamChoice) -> Exam:
    """The run's own, unless another is named or the run has not begun. It creates no study."""
    if not choice.file and study_path.exists():
        with open_study(study_path) as study:
            if choice.run in run_names(study):
                return begin_exam(study, choice).exam
    exam, _rubric = load_exam(choice.file, choice.language)
    return exam


def _start_run(study: Study, choice: ExamChoice) -> None:
    exam, rubric = load_exam(choice.file, choice.language)
    run = runs.ensure(study, choice.run)
    if not run.settings.is_empty or sessions.listed(study, run) or sessions.listed(study, _ticks_run(study, run.name)):
        raise UsageError(_("Run “{run}” already has sessions.", run=run.name), _("Choose another name."))
    exams.freeze(study, run, asdict(exam))
    label = rubrics.freeze(study, rubric).label
    runs.set_settings(
        study, run, RunSettings(language=exam.language, rubric=label, models_and_prompts={_WORD_LIMIT: False})
    )


def _chooses(choice: ExamChoice, exam: Exam) -> bool:
    if choice.file:
        named, _rubric = load_exam(choice.file, exam.language)
        return named == exam
    return choice.language in (None, exam.language)


def begin_exam(study: Study, choice: ExamChoice) -> ExamRun:
    """Opens the run, or starts it with the exam and its rubric frozen in."""
    with study.transaction():
        if choice.run not in run_names(study):
            _start_run(study, choice)
        exam_run = open_exam(study, choice.run)
    if not _chooses(choice, exam_run.exam):
        raise UserError(
            _("Run “{run}” began with another exam or language.", run=choice.run), _("Choose another name.")
        )
    return exam_run


def draw_round(study: Study, name: str, experts: Sequence[str], seed: int | None = None) -> Round:
    """Gives every expert all the answers that they do not have yet, each in an order of their own."""
    exam_run = open_exam(study, name)
    exam_run.make_confidentiality_uniform()
    design = sampling.Design(runs=(name,), size=1, raters=tuple(experts), seed=seed, rubric=exam_run.rubric)
    available = sampling.forecast(study, design).frame
    return sampling.draw(study, replace(design, size=available))
