"""The rubric that is made of a pool's selected items."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from psiarena.errors import UsageError
from psiarena.formats.rubrics.reader import builtin_rubrics
from psiarena.formats.rubrics.writer import write_rubric
from psiarena.language import LANGUAGES, Localized, _, pick, speaking
from psiarena.records import canonical_json
from psiarena.rubric import SCALE_RUBRIC, FrozenRubric, Group, Rubric
from psiarena.text import name_key


def _checked_name(pool: Rubric, item_count: int, name: str | None) -> str:
    if name is None:
        stem = "selected" if pool.is_bare else pool.name
        return f"{stem}-{item_count}"
    name = name.strip()
    if not name_key(name) or name.startswith(SCALE_RUBRIC) or name in (pool.name, *builtin_rubrics()):
        raise UsageError(_("The new rubric cannot be called “{name}”.", name=name), _("Use another name."))
    return name


def _merged_groups(groups: Sequence[Group], rubric_name: str) -> dict[str, Group]:
    """By each group's id, what it becomes. Those that are put to raters alike become one."""
    by_presentation: dict[str, list[Group]] = {}
    for group in groups:
        presentation = canonical_json([dict(group.instructions), group.sees_card])
        by_presentation.setdefault(presentation, []).append(group)
    merged = {}
    for alike in by_presentation.values():
        new_group = replace(alike[0], pass_mark=None)
        if len(alike) > 1:
            new_id = "all" if len(by_presentation) == 1 else new_group.id
            new_group = replace(new_group, id=new_id, name={"en": rubric_name})
        for group in alike:
            merged[group.id] = new_group
    return merged


def _about(pool: FrozenRubric, item_count: int) -> Localized:
    about = {}
    for language in LANGUAGES:
        with speaking(language):
            origin = _("{count} items selected from {pool}.", count=item_count, pool=pool.label)
            about[language] = f"{origin} {pick(pool.rubric.about)}".strip()
    return about


def short_rubric(pool: FrozenRubric, item_ids: Sequence[str], name: str | None) -> Rubric:
    """It has as few groups as it can, so that a session takes one call and has one mean."""
    name = _checked_name(pool.rubric, len(item_ids), name)
    items = [item for item in pool.rubric.dimensions if item.id in item_ids]
    used_groups = {item.group for item in items}
    merged = _merged_groups([group for group in pool.rubric.groups if group.id in used_groups], name)
    new_groups = {group.id: group for group in merged.values()}
    new_items = [replace(item, group=merged[item.group].id) for item in items]
    return Rubric(name, tuple(new_groups.values()), tuple(new_items), about=_about(pool, len(items)))


def check_rubric_path(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise UsageError(_("A rubric cannot be written as {path}.", path=path), _("End the name with .toml."))


def save_rubric(rubric: Rubric, path: Path) -> None:
    check_rubric_path(path)
    write_rubric(path, rubric)
