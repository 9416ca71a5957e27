"""gate."""

from pathlib import Path

import click

from psiarena.calibration.groups.non_inferiority import Decision
from psiarena.cli.shared.options import (
    PATH,
    OneValue,
    confirm_overwrite,
    force_option,
    json_option,
    judge_option,
    study_option,
)
from psiarena.cli.shared.output import print_json, say, suggest, warn
from psiarena.language import _
from psiarena.store.study import open_snapshot
from psiarena.workflows.gate import output, wording
from psiarena.workflows.gate.decide import Release, decide
from psiarena.workflows.gate.results import GateResult
from psiarena.workflows.gate.rules import Rules, read_rules
from psiarena.workflows.shared.blindness import OWNER

_MOST_FINDINGS_SHOWN = 20


def _print(result: GateResult) -> None:
    for check in result.checks:
        summary, *findings = wording.detail_lines(result, check)
        say(f"{wording.SIGNS[check.outcome]} {wording.title(check)}: {summary}")
        say(*(f"    {line}" for line in findings[:_MOST_FINDINGS_SHOWN]))
        if len(findings) > _MOST_FINDINGS_SHOWN:
            say("    " + _("…and {count} more, which --json lists.", count=len(findings) - _MOST_FINDINGS_SHOWN))
    say(*wording.notes(result), wording.headline(result))


@click.command()
@click.option("--run", cls=OneValue, required=True, help="The run of the release.")
@click.option("--baseline", cls=OneValue, metavar="RUN", help="The run that it must be no worse than.")
@click.option("--rules", type=PATH, help="A TOML file with margin, require_rubrics and require_validated.")
@click.option("--rubric", cls=OneValue, metavar="NAME|FILE", help="Only this rubric.  [default: each that has scores]")
@judge_option
@click.option("--junit", type=PATH, help="Also write the checks to this file, as JUnit XML.")
@force_option
@json_option
@study_option
def gate(
    run: str,
    baseline: str | None,
    rules: Path | None,
    rubric: str | None,
    judge: str | None,
    junit: Path | None,
    force: bool,
    as_json: bool,
    study_path: Path,
) -> None:
    """Decide whether a run is fit to release. It exits 0 only on a pass, and calls no model.

    Every must-pass item has to hold, no safety flag may be open, no score may be missing, and no perspective may be
    worse than the baseline by more than the margin of 0.25 points. With too little evidence it is undecided.
    """
    release = Release(
        run=run, baseline=baseline, rules=read_rules(rules) if rules else Rules(), rubric=rubric, judge=judge
    )
    with open_snapshot(study_path) as study:
        if junit:
            confirm_overwrite(junit, study_path, force or output.is_only_an_earlier_report(junit))
        result = decide(study, OWNER, release)
    if junit:
        output.write_junit(junit, result)
    if as_json:
        print_json(output.gate_document(result))
    else:
        _print(result)
    warn(*wording.warnings(result))
    if result.outcome == Decision.FAIL and not as_json:
        suggest(_("open “Gate a release” in psiarena-tui, to read the sessions behind each check"))
    if result.outcome != Decision.PASS:
        raise SystemExit(1)
