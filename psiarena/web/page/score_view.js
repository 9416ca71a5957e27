// The scoring panel. It draws a scorecard, and tells its screen what the rater asked for.

import { anchorText, choicesOf, needsTyping, numberOf } from "./choices.js";
import { button, element, fill, keyHint, onEnter, setText } from "./dom.js";
import { pick, showScore, t } from "./language.js";
import { agree, isAnswered } from "./scorecard.js";
import { speakerName } from "./transcript_view.js";

/** @typedef {import("./scorecard.js").Scorecard} Scorecard */

/**
 * Every dimension's text lies in the same cell, and all but one are invisible. So a cell is as tall as its longest
 * text, and nothing moves under the pointer from one dimension to the next.
 * @param {string} name @param {HTMLElement[]} layers
 */
function stack(name, layers) {
  return element("span", { class: `stack ${name}` }, ...layers);
}

/** @param {Scorecard} card @param {Item} item */
function nameOf(card, item) {
  const name = pick(item.dimension.name);
  return item.utterance ? `${placeOf(card, item)} · ${name}` : name;
}

/** @param {Scorecard} card @param {Item} item */
function placeOf(card, item) {
  const said = card.task.transcript[item.utterance - 1];
  return `${t("Turn {turn}", { turn: said.turn })} · ${speakerName(said)}`;
}

export class ScoreView {
  reason = element("textarea", { id: "reason", rows: "2", dir: "auto" });
  typed = element("input", { id: "typed", inputmode: "decimal", autocomplete: "off" });

  #strip = element("div", { class: "strip", role: "group", "aria-label": t("Dimensions") });
  #position = element("p", { class: "position" });
  #quote = element("div", { class: "quote", tabindex: "0", role: "group", "aria-label": t("The utterance to code") });
  #question = element("div", { class: "question", "aria-live": "polite" });
  #beside = element("div", { class: "beside", tabindex: "0", role: "group", "aria-label": t("To compare with") });
  #anchors = element("div", { class: "anchors", role: "group", "aria-label": t("Scores") });
  #typedLabel = element("label", { for: "typed" });
  #cited = element("span", { class: "cited" });
  #hint = element("div", { class: "hint", role: "status" });
  /** @type {Scorecard | null} */
  #card = null;
  /** @type {Item | null} */
  #quoted = null;

  /** @param {import("./rating.js").RatingScreen} screen */
  constructor(screen) {
    this.screen = screen;
    this.typedRow = element(
      "div",
      { class: "typed" },
      this.#typedLabel,
      this.typed,
      button(t("Give this score"), () => screen.scoreTyped()),
    );
    this.primary = button("", () => screen.proceed(), { class: "primary" });
    this.fold = button("", () => this.setFolded(!this.isFolded), { class: "fold quiet" });
    const reasonHead = element(
      "div",
      { class: "reason-head" },
      element("label", { for: "reason" }, t("Reason (optional)")),
      this.#cited,
    );
    const head = element(
      "div",
      { class: "question-head" },
      this.#position,
      button(t("How to rate"), () => screen.showInstructions(), { class: "link" }),
    );
    this.body = element(
      "div",
      { class: "scoring-body" },
      head,
      this.#quote,
      this.#question,
      this.#beside,
      this.#anchors,
      this.typedRow,
      reasonHead,
      this.reason,
    );
    const actions = element(
      "div",
      { class: "actions" },
      button([t("Undo"), keyHint("⌫")], () => screen.undo()),
      button([t("Skip"), keyHint(">")], () => screen.askToSkip()),
      this.primary,
    );
    const top = element("div", { class: "scoring-top" }, this.#strip, this.fold);
    const foot = element("div", { class: "scoring-foot" }, this.#hint, actions);
    this.node = element(
      "section",
      { class: "scoring", tabindex: "-1", "aria-label": t("Scoring") },
      top,
      this.body,
      foot,
    );
    this.setFolded(false);
    onEnter(this.reason, () => screen.finishReason());
    onEnter(this.typed, () => screen.scoreTyped());
  }

  /** On a narrow screen, the panel can be folded away to leave room for reading. */
  get isFolded() {
    return this.body.offsetParent === null;
  }

  /** @param {boolean} isFolded */
  setFolded(isFolded) {
    const wasFolded = this.node.classList.contains("folded");
    this.node.classList.toggle("folded", isFolded);
    if (wasFolded) this.#scrollQuote();
    setText(this.fold, isFolded ? t("Show scores") : t("Hide scores"));
  }

  /** On a phone, the panel covers the transcript. */
  makeRoomToRead() {
    if (matchMedia("(max-width: 34rem) and (hover: none)").matches) this.setFolded(true);
  }

  /** @param {Scorecard} card */
  #build(card) {
    this.#card = card;
    const { items } = card;
    const { dimensions } = card.sheet;
    const partOf = (/** @type {Item} */ item) => (item.utterance ? null : item.dimension.group);
    this.#strip.classList.toggle("long", items[0].utterance > 0);
    const cells = items.map((item, index) => {
      const opensGroup = index > 0 && partOf(items[index - 1]) !== partOf(item);
      return button("", () => this.screen.goTo(item), {
        class: opensGroup ? "opens-group" : "",
        title: nameOf(card, item),
      });
    });
    fill(this.#strip, ...cells);
    const questions = dimensions.map((dimension) =>
      element("div", {}, element("h2", {}, pick(dimension.name)), element("p", {}, pick(dimension.statement))),
    );
    fill(this.#question, element("div", { class: "stack" }, ...questions));
    const choices = dimensions.map(choicesOf);
    fill(this.#anchors);
    for (let slot = 0; slot < Math.max(...choices.map((own) => own.length)); slot++) {
      const texts = choices.map((own) => anchorText(own[slot]));
      const parts = [
        element("span", { class: "level" }),
        stack("anchor-text", texts),
        element("span", { class: "whose" }),
      ];
      this.#anchors.append(button(parts, (event) => this.screen.choose(slot, event.detail === 0), { class: "anchor" }));
    }
  }

  /** @param {Scorecard} card @param {Item} item */
  draw(card, item) {
    if (this.#card !== card) this.#build(card);
    const index = card.sheet.dimensions.indexOf(item.dimension);
    for (const cell of this.node.querySelectorAll(".stack")) {
      cell.querySelector(":scope > .shown")?.classList.remove("shown");
      cell.children[index].classList.add("shown");
    }
    const group = card.sheet.groups.find(({ id }) => id === item.dimension.group);
    const part = item.utterance ? placeOf(card, item) : pick(group?.name ?? {});
    setText(this.#position, `${part} · ${card.items.indexOf(item) + 1} / ${card.items.length}`);
    this.node.classList.toggle("coding", item.utterance > 0 && item.dimension.kind !== "scale");
    this.#drawQuote(card, item);
    this.#drawStrip(card, item);
    this.#drawBeside(card, item);
    this.#drawAnchors(card, item);
    this.#drawReason(card.answer(item));
  }

  /** For a phone, where the panel covers the transcript: the utterance after the one that it answers.
   * @param {Scorecard} card @param {Item} item */
  #drawQuote({ task }, item) {
    this.#quote.hidden = !item.utterance;
    if (!item.utterance || this.#quoted === item) return;
    this.#quoted = item;
    const quoted = task.transcript.slice(Math.max(0, item.utterance - 2), item.utterance).map((said) => {
      const words = said.passages.map(({ text, is_action }) => (is_action ? `⟦${text}⟧` : text)).join("\n");
      const speech = element("span", { lang: task.language || undefined, dir: "auto" }, words);
      return element("p", {}, element("span", { class: "speaker" }, `${speakerName(said)} `), speech);
    });
    fill(this.#quote, ...quoted);
    this.#scrollQuote();
  }

  #scrollQuote() {
    const coded = this.#quote.lastElementChild;
    if (coded instanceof HTMLElement) this.#quote.scrollTop = coded.offsetTop;
  }

  /** @param {Scorecard} card @param {Item} current */
  #drawStrip(card, current) {
    card.items.forEach((item, index) => {
      const { dimension } = item;
      const cell = /** @type {HTMLElement} */ (this.#strip.children[index]);
      const answer = card.answer(item);
      const other = card.others[item.key];
      setText(cell, answer.status === "na" ? "–" : numberOf(dimension, answer));
      const shown = showScore(answer, dimension) || t("not rated yet");
      // Someone who operates the page by voice says the number that they see.
      const number = dimension.kind === "scale" ? "" : numberOf(dimension, answer);
      cell.setAttribute("aria-label", `${nameOf(card, item)}: ${number} ${shown}`);
      cell.setAttribute("aria-current", String(item === current));
      cell.classList.toggle("done", isAnswered(answer));
      cell.classList.toggle("differs", isAnswered(answer) && other !== undefined && !agree(answer, other));
      cell.tabIndex = item === current ? 0 : -1;
    });
    const here = /** @type {HTMLElement} */ (this.#strip.children[card.items.indexOf(current)]);
    this.#strip.scrollLeft = here.offsetLeft - this.#strip.clientWidth / 2;
  }

  /** @param {number[]} turns */
  #turnLinks(turns) {
    return turns.map((turn) => button(t("Turn {turn}", { turn }), () => this.screen.showTurn(turn), { class: "link" }));
  }

  /** The judge's answer, or a practice session's reference. @param {Scorecard} card @param {Item} item */
  #drawBeside({ task, others }, { key, dimension }) {
    const isReview = task.mode === "review";
    const other = others[key];
    this.#beside.hidden = !isReview && Object.keys(others).length === 0;
    // Redrawing the same thing would take the focus and the scrolling from whoever is reading it.
    const subject = JSON.stringify([task.id, key, other]);
    if (this.#beside.hidden || this.#beside.dataset.subject === subject) return;
    this.#beside.dataset.subject = subject;
    /** @param {string} label @param {(Node | string)[]} content */
    const line = (label, ...content) => element("p", {}, element("span", { class: "tag" }, label), ...content);
    const blind = task.blind[key];
    if (!other) {
      fill(
        this.#beside,
        element("p", {}, isReview ? t("The judge has not scored this.") : t("There is no reference for this.")),
      );
      return;
    }
    const score = element("strong", {}, showScore(other, dimension));
    const scoreLine = isReview ? line(t("[Dimension]"), pick(dimension.name)) : line(t("[Reference]"), score);
    if (isReview)
      scoreLine.append(element("span", { class: "given" }, element("span", { class: "tag" }, t("[Score]")), score));
    scoreLine.classList.add("headline");
    fill(
      this.#beside,
      scoreLine,
      line(t("[Analysis]"), other.reason, ...this.#turnLinks(other.cited)),
      blind && line(t("[You, blind]"), `${showScore(blind, dimension)} ${blind.reason}`),
    );
    this.#beside.scrollTop = 0;
  }

  /** @param {Scorecard} card @param {Item} item */
  #drawAnchors(card, item) {
    const { dimension } = item;
    const choices = choicesOf(dimension);
    const mine = card.answer(item);
    const other = card.others[item.key];
    [...this.#anchors.children].forEach((anchor, slot) => {
      const choice = choices[slot];
      const isTheirs = choice !== undefined && other !== undefined && agree(choice, other);
      anchor.classList.toggle("unused", !choice);
      anchor.classList.toggle("theirs", isTheirs);
      anchor.setAttribute("aria-pressed", String(choice !== undefined && agree(choice, mine)));
      setText(anchor.children[0], choice?.label ?? "");
      setText(anchor.children[2], isTheirs ? (card.task.mode === "review" ? t("Judge") : t("Reference")) : "");
    });
    this.typedRow.hidden = !needsTyping(dimension);
    const range = t("Score, from {low} to {high}", { low: dimension.low, high: dimension.high });
    setText(this.#typedLabel, dimension.kind === "category" ? t("Number of the choice") : range);
    if (document.activeElement !== this.typed) this.typed.value = numberOf(dimension, mine);
  }

  /** @param {Answer} answer */
  #drawReason(answer) {
    if (this.reason.value.trim() !== answer.reason && document.activeElement !== this.reason)
      this.reason.value = answer.reason;
    const turns = [...answer.cited].sort((a, b) => a - b);
    if (this.#cited.dataset.turns === turns.join()) return;
    this.#cited.dataset.turns = turns.join();
    fill(this.#cited, ...this.#turnLinks(turns));
  }

  /** @param {string} text @param {"plain" | "warn"} tone @param {HTMLElement} [offer] */
  say(text, tone = "plain", offer = undefined) {
    this.#hint.className = `hint ${tone}`;
    fill(this.#hint, element("span", {}, text), offer);
  }

  /** @param {string} label @param {boolean} isReady Whether it is the obvious next thing to do. */
  offer(label, isReady) {
    if (this.primary.firstChild?.textContent !== label) fill(this.primary, label, keyHint("↵"));
    this.primary.classList.toggle("primary", isReady);
  }
}
