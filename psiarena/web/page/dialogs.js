// Small windows over the page.

import { anchorText, choicesOf } from "./choices.js";
import { button, element, fill, isComposing, keyHint, onEnter } from "./dom.js";
import { pick, t } from "./language.js";

export function isDialogOpen() {
  return document.querySelector("dialog[open]") !== null;
}

/** @param {string} title @param {import("./dom.js").Child[]} content */
export function showDialog(title, ...content) {
  const body = element(
    "div",
    { class: "dialog-body", tabindex: "0", role: "group", "aria-labelledby": "dialog-title" },
    ...content,
  );
  const close = button(t("Close"), () => dialog.close(), { class: "quiet" });
  const head = element("div", { class: "dialog-head" }, element("h2", { id: "dialog-title" }, title), close);
  const dialog = element("dialog", { "aria-labelledby": "dialog-title" }, head, body);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog && event.detail === 1) dialog.close();
  });
  // The Enter that opened it may still be held down.
  dialog.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A button that closes its dialog before it acts.
 * @param {import("./dom.js").Child | import("./dom.js").Child[]} label @param {() => unknown} act @param {string} style */
export function closingButton(label, act, style = "") {
  const node = button(
    label,
    () => {
      node.closest("dialog")?.close();
      act();
    },
    { class: style },
  );
  return node;
}

/** @param {string} card */
export function showCardDialog(card) {
  showDialog(t("Role card"), element("p", { class: "as-typed" }, card || t("This session has no role card.")));
}

/** @param {Sheet} sheet @param {Dimension} dimension */
export function showInstructionsDialog(sheet, dimension) {
  const group = sheet.groups.find(({ id }) => id === dimension.group);
  const instructions = pick(group?.instructions ?? {}) || t("Choose the description that fits best.");
  const named = choicesOf(dimension).filter(({ name }) => name);
  showDialog(
    pick(group?.name ?? {}),
    element("p", { class: "as-typed" }, instructions),
    ...(named.length ? [element("p", {}, pick(dimension.statement))] : []),
    ...named.map((choice) => element("p", {}, anchorText(choice))),
  );
}

/**
 * Choosing a concern raises the flag at once. Its note is saved as it is typed.
 * @param {import("./scorecard.js").Scorecard} card @param {number} turn @param {Work} work @param {() => void} changed
 */
export function showFlagDialog(card, turn, work, changed) {
  const own = element("div");
  /** @param {Flag} flag */
  function editorOf(flag) {
    const note = element("textarea", { id: `note-${flag.id}`, rows: "2", dir: "auto" }, flag.note);
    note.addEventListener("input", () => {
      if (isWithinLimit(note, work)) card.noteFlag(flag.id, note.value);
    });
    onEnter(note, () => dialog.close());
    const label = t("Flagged: {concern}. A note (optional)", {
      concern: t(work.flag_categories[flag.category] ?? "Other"),
    });
    const withdraw = button(t("Withdraw this flag"), () => change(() => card.withdraw(flag)), { class: "link" });
    return element("div", { class: "raised" }, element("label", { for: note.id }, label), note, withdraw);
  }
  function draw() {
    fill(own, ...card.flags.filter((flag) => flag.turn === turn).map(editorOf));
  }
  /** @param {() => void} act */
  function change(act) {
    act();
    draw();
    changed();
    ([...own.querySelectorAll("textarea")].at(-1) ?? concerns[0]).focus();
  }
  const concerns = Object.entries(work.flag_categories).map(([category, label], index) =>
    button([t(label), keyHint(String(index + 1))], () => change(() => card.flag(turn, category))),
  );
  draw();
  const warning = t(
    "A flag is a research record. It alerts nobody: if a real person is at risk, follow your clinical procedure.",
  );
  const dialog = showDialog(
    t("Flag turn {turn}", { turn }),
    element("p", {}, warning),
    element("div", { class: "options" }, ...concerns),
    own,
  );
  dialog.addEventListener("keydown", (event) => {
    const chosen = concerns[Number(event.key.normalize("NFKC")) - 1];
    if (!chosen || event.target instanceof HTMLTextAreaElement || event.repeat || isComposing(event)) return;
    event.preventDefault();
    chosen.click();
  });
}

/** Says so beside the field if its text is too long to be saved. @param {HTMLTextAreaElement} field @param {Work} work */
export function isWithinLimit(field, work) {
  const isWithin = field.value.length <= work.longest_text;
  field.setCustomValidity(
    isWithin ? "" : t("This is not saved, because it is over {limit} characters.", { limit: work.longest_text }),
  );
  return field.reportValidity();
}
