// A supervisor's screen: settling disputes, and confirming or dismissing safety flags.

import { anchorText, choicesOf, needsTyping } from "./choices.js";
import { closingButton, showDialog } from "./dialogs.js";
import { button, element, fill } from "./dom.js";
import { pick, showScore, t } from "./language.js";
import { askServer, Refusal } from "./link.js";
import { TranscriptView } from "./transcript_view.js";

/** @typedef {Dispute | Concern} Case */

/** An answer as the study reads it. @param {Given} answer */
function asText(answer) {
  return answer.choice || String(answer.score ?? "N/A");
}

/** What was decided, or "". @param {Case} item */
function outcomeOf(item) {
  if (item.kind === "dispute") return item.decision ? asText(item.decision) : "";
  return item.outcome ?? "";
}

/** @param {Case} item */
function titleOf(item) {
  if (item.kind === "flag") return `⚑ ${t(item.category)}`;
  const name = pick(item.dimension.name);
  return item.utterance ? t("{name} (utterance {number})", { name, number: item.utterance }) : name;
}

/** @param {Case} item */
function optionsOf(item) {
  if (item.kind === "dispute")
    return choicesOf(item.dimension).map((choice) => ({
      value: asText(choice),
      label: choice.label,
      anchor: anchorText(choice),
    }));
  return [
    { value: "confirmed", label: "⚑", anchor: t("Confirm: the concern is real") },
    { value: "dismissed", label: "✕", anchor: t("Dismiss: there is no such concern") },
  ];
}

export class SupervisingScreen {
  #transcript = new TranscriptView();
  #panel = element("section", { class: "scoring", tabindex: "-1", "aria-label": t("Disputes and flags") });
  #hint = element("p", { class: "hint", role: "status" });
  /** @type {Supervision} */
  #found = { transcripts: [], disputes: [], flags: [] };
  #isSaving = false;
  node = element("main", { class: "notice" });

  /** @param {import("./keeper.js").Keeper} keeper @param {string} token */
  constructor(keeper, token) {
    this.keeper = keeper;
    this.token = token;
  }

  get #cases() {
    return [...this.#found.flags, ...this.#found.disputes];
  }

  /** @param {unknown} error */
  #explain(error) {
    return error instanceof Refusal
      ? error.message
      : t("The study cannot be reached. What you typed is kept; try again in a moment.");
  }

  async load() {
    try {
      this.#found = await askServer(this.token, "supervision");
    } catch (error) {
      this.#notice(
        this.#explain(error),
        button(t("Try again"), () => this.load(), { class: "primary" }),
      );
      return;
    }
    const open = this.#cases.find((item) => !outcomeOf(item));
    if (open) this.#show(open);
    else
      this.#notice(
        t("No dispute or flag is waiting for you."),
        this.#cases.length > 0 && button(t("See what was decided"), () => this.#showList()),
      );
  }

  /** @param {string} text @param {import("./dom.js").Child} offer */
  #notice(text, offer) {
    this.node.className = "notice";
    fill(this.node, element("h2", {}, t("Disputes and flags")), element("p", { role: "status" }, text), offer);
  }

  #showList() {
    const options = this.#cases.map((item) => {
      const name = `${t("Session {number}", { number: item.session + 1 })} · ${titleOf(item)}`;
      return closingButton([name, element("span", { class: "muted" }, outcomeOf(item) && `✓ ${t("settled")}`)], () =>
        this.#show(item),
      );
    });
    showDialog(t("Disputes and flags"), element("div", { class: "options" }, ...options));
  }

  /** @param {Case} item */
  #evidence(item) {
    /** @param {string} label @param {string} text @param {number[]} turns */
    const line = (label, text, turns) => {
      const links = turns.map((turn) =>
        button(t("Turn {turn}", { turn }), () => this.#transcript.goTo(turn), { class: "link" }),
      );
      return element("p", {}, element("span", { class: "tag" }, label), text, ...links);
    };
    if (item.kind === "flag") {
      return [
        line(
          item.by_judge ? t("Raised by the judge") : t("Raised by a clinician"),
          item.note,
          item.turn ? [item.turn] : [],
        ),
      ];
    }
    const given = item.answers.map((answer) =>
      line(t("A clinician gave {score}", { score: showScore(answer, item.dimension) }), answer.reason, answer.cited),
    );
    const warning = t(
      "One of these scores is your own. A dispute is better settled by someone who took no part in it.",
    );
    return [...given, item.is_party && element("p", { class: "warn" }, warning)];
  }

  /** The choice and the reason, kept in the browser as they change. @param {Case} item */
  #form(item) {
    const { drafts } = this.keeper.local;
    const draft = drafts[item.id] ?? {
      choice: outcomeOf(item),
      reason: item.kind === "flag" ? item.reason : (item.decision?.reason ?? ""),
    };
    const reason = element("textarea", { id: "reason", rows: "3", dir: "auto" }, draft.reason);
    const typed = element("input", { id: "typed", inputmode: "decimal", value: draft.choice });
    const options = optionsOf(item);
    const anchors = options.map(({ value, label, anchor }) =>
      button(
        [element("span", { class: "level" }, label), element("span", { class: "anchor-text" }, anchor)],
        () => choose(value),
        { class: "anchor" },
      ),
    );
    const showChoice = () => {
      for (const [index, { value }] of options.entries())
        anchors[index].setAttribute("aria-pressed", String(value === typed.value));
    };
    const keep = () => {
      drafts[item.id] = { choice: typed.value, reason: reason.value };
      this.keeper.keepLocalState();
      showChoice();
    };
    const choose = (/** @type {string} */ value) => {
      typed.value = value;
      keep();
    };
    reason.addEventListener("input", keep);
    typed.addEventListener("input", keep);
    showChoice();
    const fields = [
      element("div", { class: "anchors", role: "group", "aria-label": t("Your decision") }, ...anchors),
      item.kind === "dispute" &&
        item.dimension.kind === "scale" &&
        needsTyping(item.dimension) &&
        element("div", { class: "typed" }, element("label", { for: "typed" }, t("Score")), typed),
      element("div", { class: "reason-head" }, element("label", { for: "reason" }, t("Reason (required)"))),
      reason,
    ];
    return {
      fields,
      save: button(t("Save the decision"), () => this.#save(item, typed.value, reason.value), { class: "primary" }),
    };
  }

  /** @param {Case} item */
  #show(item) {
    const { fields, save } = this.#form(item);
    const left = this.#cases.filter((other) => !outcomeOf(other)).length;
    const position = `${t("Session {number}", { number: item.session + 1 })} · ${t("Still to decide: {count}", { count: left })}`;
    const body = element(
      "div",
      { class: "scoring-body" },
      element("div", { class: "question-head" }, element("p", { class: "position" }, position)),
      element(
        "div",
        { class: "question" },
        element("h2", {}, titleOf(item)),
        item.kind === "dispute" && element("p", {}, pick(item.dimension.statement)),
      ),
      element("div", { class: "beside evidence" }, ...this.#evidence(item)),
      ...fields,
    );
    const actions = element(
      "div",
      { class: "actions" },
      button(t("All disputes and flags"), () => this.#showList()),
      save,
    );
    this.#hint.textContent = "";
    fill(this.#panel, body, element("div", { class: "scoring-foot" }, this.#hint, actions));
    this.node.className = "workspace";
    fill(this.node, this.#transcript.node, this.#panel);
    this.#transcript.show(this.#found.transcripts[item.session], "");
    if (item.kind === "flag" && item.turn) this.#transcript.goTo(item.turn);
    if (item.kind === "dispute") this.#transcript.markCoded(item.utterance);
    this.#panel.focus();
  }

  /** @param {Case} item @param {string} choice @param {string} reason */
  async #save(item, choice, reason) {
    if (this.#isSaving) return;
    this.#hint.className = "hint warn";
    if (!choice) {
      this.#hint.textContent = t("Choose one of the answers first.");
      return;
    }
    this.#isSaving = true;
    try {
      await askServer(this.token, "decision", { kind: item.kind, id: item.id, choice, reason });
      delete this.keeper.local.drafts[item.id];
      this.keeper.keepLocalState();
      await this.load();
      this.#hint.className = "hint";
      this.#hint.textContent = `✓ ${t("The decision on “{name}” is saved.", { name: titleOf(item) })}`;
    } catch (error) {
      this.#hint.textContent = this.#explain(error);
    }
    this.#isSaving = false;
  }
}
