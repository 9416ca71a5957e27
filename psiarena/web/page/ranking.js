// The ranking screen: which set, perspective and session are on show, and what each of the rater's actions leads to.

import { Clock } from "./clock.js";
import { closingButton, isWithinLimit, showCardDialog, showDialog } from "./dialogs.js";
import { button, element, fill } from "./dom.js";
import { pick, t } from "./language.js";
import { orderText } from "./ranking_sheet.js";
import { RankingView } from "./ranking_view.js";

const READING_REST_MILLISECONDS = 150;

/** @returns {{keys: string[], shown: string, label: string, run: (screen: RankingScreen) => unknown, repeats?: boolean}[]} */
export function rankingShortcuts() {
  return [
    { keys: ["Enter"], shown: "Enter", label: t("Confirm this set"), run: (screen) => screen.proceed() },
    { keys: ["Backspace"], shown: "⌫", label: t("Undo"), run: (screen) => screen.undo() },
    { keys: ["ArrowLeft"], shown: "←", label: t("Previous session"), run: (screen) => screen.stepSession(-1) },
    { keys: ["ArrowRight"], shown: "→", label: t("Next session"), run: (screen) => screen.stepSession(1) },
    { keys: ["ArrowUp"], shown: "↑", label: t("Previous perspective"), run: (screen) => screen.stepPerspective(-1) },
    { keys: ["ArrowDown"], shown: "↓", label: t("Next perspective"), run: (screen) => screen.stepPerspective(1) },
    { keys: ["PageUp"], shown: "PgUp", label: t("Read back"), run: (screen) => screen.page(-1), repeats: true },
    { keys: ["PageDown", " "], shown: "PgDn", label: t("Read on"), run: (screen) => screen.page(1), repeats: true },
    { keys: ["="], shown: "=", label: t("Reason"), run: (screen) => screen.view.reason.focus() },
    { keys: ["@"], shown: "@", label: t("Role card"), run: (screen) => screen.showCard() },
    { keys: [">", "》"], shown: ">", label: t("Skip"), run: (screen) => screen.askToSkip() },
    { keys: ["[", "【"], shown: "[", label: t("Previous set"), run: (screen) => screen.shell.turnTo(-1) },
    { keys: ["]", "】"], shown: "]", label: t("Next set"), run: (screen) => screen.shell.turnTo(1) },
    { keys: ["$", "¥"], shown: "$", label: t("All my sessions"), run: (screen) => screen.shell.showQueue() },
  ];
}

export class RankingScreen {
  perspective = "";
  letter = "";
  /** The perspective just finished, which words typed next are a reason for. */
  #lastRanked = "";
  /** @type {(text: string) => void} */
  #saveReason = () => {};
  #restTimer = 0;

  /** @param {import("./shell.js").Shell} shell @param {import("./ranking_sheet.js").RankingSheet} card */
  constructor(shell, card) {
    this.shell = shell;
    this.card = card;
    this.clock = new Clock(shell.keeper, card.task.id, shell.work.idle_seconds);
    this.view = new RankingView(this);
    this.node = this.view.node;
    this.view.reason.addEventListener("input", () => {
      if (isWithinLimit(this.view.reason, shell.work)) this.#saveReason(this.view.reason.value);
    });
  }

  // What is on show.

  /** @param {import("./ranking_sheet.js").RankingSheet} card */
  open(card) {
    const { keeper, work } = this.shell;
    this.clock.pause();
    this.clock = new Clock(keeper, card.task.id, work.idle_seconds);
    this.card = card;
    keeper.local.task = card.task.id;
    keeper.keepLocalState();
    fill(this.view.preface, !keeper.local.hasRanked && this.#welcome());
    this.view.show(card.task, keeper.local.places);
    this.goTo(card.missing[0] ?? card.task.perspectives[0].id);
  }

  #welcome() {
    const { work, sets } = this.shell;
    const words = t(
      "Welcome, {name}. Sets to rank: {count}. Each holds one client's sessions with different counselors. Read them all, then give each a place.",
      { name: work.identity.rater, count: sets.filter((sheet) => sheet.isOpen).length },
    );
    const dismiss = button(t("Got it"), () => this.#dismissWelcome(), { class: "link" });
    return element("div", { class: "banner" }, element("span", {}, words), dismiss);
  }

  #dismissWelcome() {
    this.shell.keeper.local.hasRanked = true;
    this.shell.keeper.keepLocalState();
    fill(this.view.preface);
  }

  /** Away from any button or field, so that Enter and the digits mean what they say. */
  focus() {
    this.view.panel.focus({ preventScroll: true });
  }

  /** @param {string} perspective */
  goTo(perspective, letter = this.card.unplaced(perspective)[0] ?? this.card.letters[0]) {
    if (!(document.activeElement instanceof HTMLButtonElement)) this.focus();
    this.perspective = perspective;
    this.#saveReason = this.card.editReason(perspective);
    this.pointAt(letter);
  }

  /** @param {string} letter */
  pointAt(letter) {
    this.letter = letter;
    this.#lastRanked = "";
    this.draw();
  }

  draw() {
    const { card } = this;
    const isDone = card.missing.length === 0;
    this.view.draw(card, this.perspective, this.letter);
    if (isDone) this.view.offer(card.holds("committed") ? t("Next set") : t("Confirm this set"), true);
    else this.view.offer(t("Next perspective"), card.unplaced(this.perspective).length === 0);
    this.#advise();
    this.shell.drawHeader();
  }

  /** After news from the study, which may have erased one of the sessions. */
  follow() {
    if (this.card.letters.join() === [...this.view.sessions.keys()].join()) this.draw();
    else this.open(this.card);
  }

  #advise() {
    const { card } = this;
    const last = card.task.perspectives.find(({ id }) => id === this.#lastRanked && id !== this.perspective);
    if (card.isForked(this.perspective)) {
      this.view.say(t("You ranked this differently in two places. Rank it again."), "warn");
    } else if (last) {
      const offer = button(t("Add a reason"), () => this.startReasonForLastScore(), { class: "link" });
      this.view.say(`✓ ${pick(last.name)}${t(":")} ${orderText(card.given(last.id).ranks)}`, "plain", offer);
    } else if (card.missing.length) {
      this.view.say(t("Perspectives still to rank: {count}.", { count: card.missing.length }));
    } else {
      this.view.say(t("Every perspective has an order."));
    }
  }

  keepPlace() {
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => {
      const { keeper } = this.shell;
      for (const [letter, { transcript }] of this.node.isConnected ? this.view.sessions : [])
        keeper.local.places[`${this.card.task.id}/${letter}`] = { scroll: transcript.scroll };
      keeper.keepLocalState();
    }, READING_REST_MILLISECONDS);
  }

  /** @param {number} direction */
  stepSession(direction) {
    const { letters } = this.card;
    this.focus();
    this.pointAt(letters[(letters.indexOf(this.letter) + direction + letters.length) % letters.length]);
  }

  /** @param {number} direction */
  stepPerspective(direction) {
    const ids = this.card.task.perspectives.map(({ id }) => id);
    this.focus();
    this.goTo(ids[(ids.indexOf(this.perspective) + direction + ids.length) % ids.length], this.letter);
  }

  /** @param {number} direction */
  page(direction) {
    this.view.sessions.get(this.letter)?.transcript.page(direction);
  }

  // Places and reasons.

  /** @param {string} letter @param {number} rank */
  place(letter, rank) {
    const { card, perspective } = this;
    const { letters } = card;
    const wasOpen = card.unplaced(perspective).length > 0;
    card.place(perspective, letter, rank);
    if (wasOpen && card.unplaced(perspective).length === 0) this.goTo(card.missing[0] ?? perspective);
    else this.pointAt(letters[(letters.indexOf(letter) + 1) % letters.length]);
    this.#lastRanked = perspective;
    this.#advise();
  }

  /** Words are a reason for the order just given. Left to run on as keys, their digits would give places. */
  startReasonForLastScore() {
    this.goTo(this.#lastRanked || this.perspective, this.letter);
    this.view.reason.focus();
  }

  finishReason() {
    this.focus();
    if (this.card.unplaced(this.perspective).length === 0) this.goTo(this.card.missing[0] ?? this.perspective);
  }

  /** @param {string} key @param {KeyboardEvent} event */
  press(key, event) {
    const shortcut = rankingShortcuts().find(({ keys }) => keys.includes(key));
    const last = this.card.letters.length;
    if (this.view.isFolded && !/^(Arrow|Page| )/.test(key)) {
      // Nothing off screen is changed. The key that would do so brings the places back instead.
      this.view.setFolded(false);
    } else if (shortcut) {
      event.preventDefault();
      if (!event.repeat || shortcut.repeats) shortcut.run(this);
    } else if (/^\d$/.test(key) && !event.repeat) {
      this.focus();
      if (Number(key) >= 1 && Number(key) <= last) this.place(this.letter, Number(key));
      else this.view.say(t("Give a place from 1 to {last}.", { last }), "warn");
    } else if (/^\p{L}$/u.test(key)) {
      // The letter goes on into the field that this focuses.
      this.startReasonForLastScore();
    }
  }

  // The set as a whole.

  proceed() {
    const { card } = this;
    if (card.missing.length) {
      this.goTo(card.missing.find((id) => id !== this.perspective) ?? this.perspective);
      return;
    }
    card.finish("committed");
    this.#dismissWelcome();
    this.shell.openNext();
  }

  undo() {
    const step = this.shell.keeper.local.rankingSteps?.pop();
    const sheet = this.shell.sets.find(({ task }) => task.id === step?.task);
    if (!step || !sheet) {
      this.view.say(t("Nothing to undo."), "warn");
      return;
    }
    if (sheet !== this.card) this.open(sheet);
    this.focus();
    sheet.undo(step);
    this.goTo(step.perspective ?? this.perspective);
    this.view.say(t("Took back the last change."), "warn");
  }

  askToSkip() {
    const { card } = this;
    const skip = () => {
      card.finish("skipped");
      this.shell.openNext();
    };
    const about = t("You need give no reason. Places that you gave are kept, and you can come back to it.");
    showDialog(t("Skip"), element("p", {}, about), closingButton(t("Skip this set"), skip, "primary"));
  }

  showCard() {
    showCardDialog(this.card.task.card);
  }

  showPerspective() {
    const shown = this.card.task.perspectives.find(({ id }) => id === this.perspective);
    const covers = shown?.covers.map(pick).join(" · ") || t("Your own judgement of the sessions as a whole.");
    showDialog(pick(shown?.name ?? {}), element("p", { class: "as-typed" }, covers));
  }
}
