"""`sample --rank`."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from psiarena.cli.shared import shell
from psiarena.cli.shared.options import can_ask
from psiarena.cli.shared.output import say, suggest, warn
from psiarena.language import _
from psiarena.store.study import open_snapshot
from psiarena.workflows.rating.ranking import sampling
from psiarena.workflows.rating.ranking.sampling import RankDesign
from psiarena.workflows.rating.ranking.wording import rank_forecast_lines


def _design(flags: Mapping[str, Any]) -> RankDesign:
    taken = {field.name for field in fields(RankDesign)}
    # Every ranking round is matched.
    for name in flags.keys() - taken - {"matched"}:
        if flags[name]:
            raise click.UsageError(f"--{name.replace('_', '-')} does not go with --rank.")
    if flags["size"] is None:
        raise click.UsageError("Missing option '--size'.")
    return RankDesign(**{name: flags[name] for name in taken})


def draw_ranking_round(study_path: Path, flags: Mapping[str, Any], *, preview: bool, yes: bool) -> None:
    design = _design(flags)
    with open_snapshot(study_path) as study:
        say(*rank_forecast_lines(sampling.forecast(study, design)))
    if preview or (can_ask() and not yes and not click.confirm(_("Draw this round?"), default=True, err=True)):
        return
    with open_snapshot(study_path) as study:
        drawn = sampling.draw(study, design)
    say(_("Drew round {name}, with seed {seed}.", name=drawn.round.name, seed=drawn.seed))
    warn(_("Raters at this machine choose “Rank blind” in psiarena-tui. The others need a page or a link."))
    packs = (["psiarena", "pack", "--rater", name, "--output", f"{name}.html"] for name in design.raters)
    suggest("; ".join(map(shell.join, packs)))
