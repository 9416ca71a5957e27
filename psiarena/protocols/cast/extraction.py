"""Having the client model extract a profile from a session."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from psiarena.language import _
from psiarena.llm.chat import Request, said
from psiarena.llm.faults import CallFailed, Cause
from psiarena.prompts import Prompts, numbered_transcript
from psiarena.protocols.cast.profile_reply import profile_schema, read_profile
from psiarena.protocols.cast.profile_text import TEXTS, as_card, symptom_labels
from psiarena.protocols.structured import StructuredAsker
from psiarena.records import Profile, Reply, Session, content_hash
from psiarena.store import sessions
from psiarena.store.jobs import calls
from psiarena.store.protocols import profiles
from psiarena.store.study import Study
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.jobs.outcome import Outcome
from psiarena.workflows.jobs.runner import Ask, Task, check_privacy, claimed, run_tasks

_TASK = "profile"
_TYPICAL_REPLY = "\n".join(f"{key}: {'about as many words as this part takes ' * 3}" for key in TEXTS)


def _read(reply: Reply) -> dict[str, str]:
    return read_profile(reply.text, cut_off=reply.cut_off)


@dataclass(frozen=True)
class ClientModel:
    """The client model as one job uses it."""

    study: Study
    asker: StructuredAsker
    prompts: Prompts
    warn: Callable[[str], None]

    def _request(self, session: Session) -> Request:
        language = session.language
        endpoint = self.asker.endpoint
        prompt = self.prompts.fill(
            "cast_profile",
            language,
            transcript=numbered_transcript(sessions.utterances(self.study, session.id), language),
            symptoms="; ".join(symptom_labels(language)),
        )
        step = content_hash([prompt, endpoint.sampling()])
        # A saved reply that held nothing is passed over, so that trying again asks again.
        while (saved := calls.saved(self.study, session.id, _TASK, step)) and not _read(saved):
            step += "+"
        return Request(
            endpoint=endpoint,
            session=session,
            job=_TASK,
            step=step,
            messages=[said("user", prompt)],
            schema=profile_schema(language, local=endpoint.local),
            typical_reply=_TYPICAL_REPLY,
        )

    async def _ask_for_fields(self, session: Session, ask: Ask) -> dict[str, str]:
        request = self._request(session)
        as_json = self.prompts.fill("cast_profile_json", session.language)
        as_text = self.prompts.fill("cast_profile_text", session.language)
        asked_for_json = self.asker.takes_schema
        fields = _read(await self.asker.ask(ask, request, as_json=as_json, as_text=as_text))
        schema_failed = asked_for_json and not self.asker.takes_schema
        if schema_failed and len(fields) < 2:
            again = replace(request, step=f"{request.step} as text")
            fields = _read(await self.asker.ask(ask, again, as_json=as_json, as_text=as_text)) or fields
        return fields

    async def profile_of(self, session: Session, ask: Ask) -> Profile:
        """The session's current profile, asking for one only if it has none."""
        if known := profiles.current(self.study, session.id):
            return known
        fields = await self._ask_for_fields(session, ask)
        if not fields:
            raise CallFailed(Cause.EMPTY, _("no profile"))
        if len(fields) == 1:
            self.warn(
                _(
                    "{session}: the model's reply gave only one part of a profile. Read it and correct it.",
                    session=session.name,
                )
            )
        with self.study.transaction():
            # A clinician may have written one while the model did.
            if not profiles.current(self.study, session.id):
                profiles.add(self.study, session.id, fields, as_card(fields, session.language))
        return profiles.history(self.study, session.id)[-1]


def extract_missing(model: ClientModel, run: str, chosen: Sequence[Session], options: JobOptions) -> Outcome:
    async def extract(session: Session, ask: Ask) -> None:
        await model.profile_of(session, ask)

    study = model.study
    endpoints = [model.asker.endpoint]
    waiting = [session for session in chosen if not profiles.current(study, session.id)]
    check_privacy(study, endpoints, any(session.confidential for session in waiting))
    tasks = [Task(session, _TASK, expected_calls=1, work=partial(extract, session)) for session in waiting]
    outcome = Outcome(run, already_done=len(chosen) - len(waiting))
    with claimed(study, run, _TASK):
        run_tasks(study, tasks, endpoints, options, outcome)
    return outcome
