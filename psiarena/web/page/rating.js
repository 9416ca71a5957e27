// The rating screen: which session and item are on show, and what each of the rater's actions leads to.

import { choicesOf, needsTyping, readScore, whichKeys } from "./choices.js";
import { Clock } from "./clock.js";
import {
  closingButton,
  isWithinLimit,
  showCardDialog,
  showDialog,
  showFlagDialog,
  showInstructionsDialog,
} from "./dialogs.js";
import { button, element, fill, keyHint, setText } from "./dom.js";
import { pick, showScore, t } from "./language.js";
import { welcome } from "./queue.js";
import { ScoreView } from "./score_view.js";
import { agree, isAnswered } from "./scorecard.js";
import { TranscriptView } from "./transcript_view.js";

const SCROLL_REST_MILLISECONDS = 150;

export class RatingScreen {
  transcript = new TranscriptView();
  /** @type {Item | null} The one just scored, which words typed next are a reason for. */
  #lastScored = null;
  /** @type {(text: string) => void} */
  #saveReason = () => {};
  #scrollTimer = 0;
  #citeLabel = element("span");

  /** @param {import("./shell.js").Shell} shell @param {import("./scorecard.js").Scorecard} card */
  constructor(shell, card) {
    this.shell = shell;
    this.card = card;
    this.item = card.items[0];
    this.clock = new Clock(shell.keeper, card.task.id, shell.work.idle_seconds);
    this.view = new ScoreView(this);
    this.node = element("main", { class: "workspace" }, this.transcript.node, this.view.node);
    this.transcript.actions.append(
      button([this.#citeLabel, keyHint("+")], () => this.cite()),
      button([t("Flag"), keyHint("!")], () => this.flag()),
    );
    this.transcript.node.addEventListener("click", () => this.view.makeRoomToRead());
    this.transcript.onUtterance = (position) => this.#goToUtterance(position);
    this.transcript.onMove = () => this.#moved();
    this.view.reason.addEventListener("input", () => {
      if (isWithinLimit(this.view.reason, shell.work)) this.#saveReason(this.view.reason.value);
    });
  }

  // What is on show.

  /** @param {import("./scorecard.js").Scorecard} card */
  open(card) {
    const { local } = this.shell.keeper;
    const place = local.places[card.task.id] ?? {};
    this.clock.pause();
    this.clock = new Clock(this.shell.keeper, card.task.id, this.shell.work.idle_seconds);
    this.card = card;
    this.#lastScored = null;
    const dismiss = () => {
      local.welcomed = true;
      fill(this.transcript.preface);
      this.transcript.goTo(1);
      this.transcript.revealCoded();
      this.#keepPlace();
      this.focus();
    };
    fill(this.transcript.preface, !local.welcomed && welcome(this.shell, dismiss));
    fill(this.transcript.tools, card.task.card && button([t("Role card"), keyHint("@")], () => this.showCard()));
    this.transcript.show(card.task.transcript, card.task.language, place);
    this.goTo(card.items.find(({ key }) => key === place.item) ?? card.missing[0] ?? card.items[0]);
    const isUntouched = card.missing.length === card.items.length;
    if (isUntouched && !local.welcomed && this.item.utterance) this.transcript.showPreface();
    // The panel quotes an utterance that is to be coded, so there is nothing to read first.
    const hasToRead = !this.item.utterance || !local.welcomed;
    if (hasToRead && isUntouched) this.view.makeRoomToRead();
    this.focus();
  }

  /** Away from any button or field, so that Enter and the digits mean what they say. */
  focus() {
    this.view.node.focus({ preventScroll: true });
  }

  /** @param {Item} item */
  goTo(item) {
    if (!(document.activeElement instanceof HTMLButtonElement)) this.focus();
    // Writing a reason on a small screen scrolls the question out of view, and the next one must be seen.
    if (item !== this.item) this.view.body.scrollTop = 0;
    this.item = item;
    this.#saveReason = this.card.editReason(item);
    this.view.setFolded(false);
    this.draw();
    this.transcript.markCoded(item.utterance);
    this.#keepPlace();
    this.#advise();
  }

  /** Only while coding: otherwise a click in the transcript selects a turn to cite or flag. @param {number} position */
  #goToUtterance(position) {
    const wanted = this.card.items.find(({ utterance }) => utterance === position);
    if (!wanted || !this.item.utterance || this.item.utterance === position) return false;
    this.#lastScored = null;
    this.goTo(wanted);
    return true;
  }

  draw() {
    const { card, item } = this;
    this.view.draw(card, item);
    const { cited } = card.answer(item);
    const { flags } = card;
    this.transcript.label((turn) => {
      /** @type {[string, string][]} */
      const labels = [];
      if (card.task.judged[item.key]?.cited.includes(turn)) labels.push(["theirs", t("Cited by the judge")]);
      if (cited.includes(turn)) labels.push(["mine", t("Cited")]);
      if (flags.some((flag) => flag.turn === turn)) labels.push(["flagged", `⚑ ${t("Flagged")}`]);
      return labels;
    });
    this.transcript.showCodes(this.#codes());
    this.#drawCiteButton();
    const next = this.#nextAction();
    this.view.offer(next.label, next.isReady);
    this.shell.drawHeader();
  }

  /** After news from the study, such as a practice session's reference. */
  follow() {
    this.draw();
    this.#advise();
  }

  /** The rater's own codes, by the position of their utterance. */
  #codes() {
    /** @type {Map<number, string[]>} */
    const codes = new Map();
    for (const item of this.card.items) {
      const { dimension, utterance } = item;
      const shown = showScore(this.card.answer(item), dimension);
      if (!utterance || !shown) continue;
      const code = dimension.kind === "category" ? shown : `${pick(dimension.name)}: ${shown}`;
      codes.set(utterance, [...(codes.get(utterance) ?? []), code]);
    }
    return codes;
  }

  #drawCiteButton() {
    const isCited = this.card.answer(this.item).cited.includes(this.transcript.turn);
    setText(this.#citeLabel, isCited ? t("Remove citation") : t("Cite"));
  }

  #advise() {
    const { card, item } = this;
    const versions = card.versions(item);
    const last = this.#lastScored;
    if (versions.length > 1 && !isAnswered(card.answer(item))) {
      const scores = versions.map((version) => showScore(version, item.dimension) || "–").join(" / ");
      this.view.say(t("You answered this differently in two places ({scores}). Choose again.", { scores }), "warn");
    } else if (last && last !== item) {
      const offer = button(t("Add a reason"), () => this.startReasonForLastScore(), { class: "link" });
      this.view.say(`✓ ${pick(last.dimension.name)}: ${showScore(card.answer(last), last.dimension)}`, "plain", offer);
    } else if (card.task.mode === "practice" && card.holds("committed")) {
      const hasReference = Object.keys(card.task.reference).length > 0;
      this.view.say(
        hasReference
          ? t("Compare your scores with the reference.")
          : t("The reference appears once your answers have reached the study."),
      );
    } else {
      this.view.say(
        card.missing.length
          ? t("Still to rate: {count}", { count: card.missing.length })
          : t("Every dimension has an answer."),
      );
    }
  }

  #moved() {
    this.#drawCiteButton();
    clearTimeout(this.#scrollTimer);
    this.#scrollTimer = setTimeout(() => this.#keepPlace(), SCROLL_REST_MILLISECONDS);
  }

  #keepPlace() {
    if (!this.node.isConnected) return;
    const { keeper } = this.shell;
    keeper.local.task = this.card.task.id;
    keeper.local.places[this.card.task.id] = {
      item: this.item.key,
      turn: this.transcript.turn,
      scroll: this.transcript.scroll,
    };
    keeper.keepLocalState();
  }

  /** @param {number} direction */
  step(direction) {
    const { items } = this.card;
    this.#lastScored = null;
    this.focus();
    this.goTo(items[items.indexOf(this.item) + direction] ?? this.item);
  }

  /** To the next item that has no answer, or else simply the next. */
  #advance() {
    const { items, missing } = this.card;
    const here = items.indexOf(this.item);
    const ahead = missing.find((item) => items.indexOf(item) > here);
    this.goTo(ahead ?? missing[0] ?? items[here + 1] ?? this.item);
  }

  /** Nothing off screen is changed. The key that would do so brings the scores back instead. */
  #isInView() {
    if (!this.view.isFolded) return true;
    this.view.setFolded(false);
    return false;
  }

  // Scores.

  /** @param {Given} given @param {boolean} byKeyboard */
  #score(given, byKeyboard) {
    if (!this.#isInView()) return;
    const { card, item } = this;
    const before = card.answer(item);
    card.score(item, given);
    this.#lastScored = item;
    const mayOutdateReason = isAnswered(before) && before.reason !== "" && !agree(before, given);
    // Between two utterances, an open field would swallow the key that codes the next.
    const asksWhy = card.overrides(item) && !item.utterance;
    if (!asksWhy && !mayOutdateReason) {
      this.#advance();
      return;
    }
    this.goTo(item);
    this.view.say(
      t("Why {score}? A reason helps, but is optional.", { score: showScore(card.answer(item), item.dimension) }),
    );
    // A tap must not bring up a keyboard that covers the scores.
    if (byKeyboard) this.view.reason.focus();
  }

  /** @param {number} slot @param {boolean} byKeyboard */
  choose(slot, byKeyboard) {
    this.#score(choicesOf(this.item.dimension)[slot], byKeyboard);
  }

  /** @param {string} digit */
  pressDigit(digit) {
    this.focus();
    if (!needsTyping(this.item.dimension)) {
      this.#scoreText(digit);
    } else if (this.#isInView()) {
      this.view.typed.focus();
      this.view.typed.value = digit;
    }
  }

  scoreTyped() {
    this.#scoreText(this.view.typed.value);
  }

  /** @param {string} text */
  #scoreText(text) {
    const given = readScore(this.item.dimension, text);
    if (given) this.#score(given, true);
    else this.view.say(whichKeys(this.item.dimension), "warn");
  }

  scoreNotApplicable() {
    const { dimension } = this.item;
    this.focus();
    if (dimension.offer_na) this.#score({ status: "na", score: null }, true);
    else if (dimension.kind !== "scale") this.view.say(whichKeys(dimension), "warn");
    else this.view.say(t("There is no N/A here. What did not come up scores {low}.", { low: dimension.low }), "warn");
  }

  /** What Enter and the main button do now. Accepting never replaces an answer of the rater's own. */
  #nextAction() {
    const { card, item } = this;
    const isDone = isAnswered(card.answer(item));
    if (card.missing.length === 0 && card.holds("committed"))
      return { label: t("Next session"), isReady: true, run: () => this.shell.openNext() };
    if (card.missing.length === 0)
      return { label: t("Confirm this session"), isReady: true, run: () => this.#confirm() };
    if (!isDone && card.canAccept(item)) {
      const judged = card.task.judged[item.key];
      return {
        label: t("Accept {score}", { score: showScore(judged, item.dimension) }),
        isReady: true,
        run: () => this.#score(judged, true),
      };
    }
    return { label: item.utterance ? t("Next") : t("Next dimension"), isReady: isDone, run: () => this.#advance() };
  }

  proceed() {
    if (this.#isInView()) this.#nextAction().run();
  }

  #confirm() {
    this.card.finish("committed");
    this.shell.keeper.local.welcomed = true;
    this.#lastScored = null;
    if (this.card.task.mode !== "practice") {
      this.shell.openNext();
      return;
    }
    this.shell.refresh();
    this.goTo(this.card.items[0]);
  }

  // Reasons, cited turns and flags.

  startReason() {
    this.view.setFolded(false);
    this.view.reason.focus();
  }

  /** Words are a reason for the score just given. Left to run on as keys, their digits would score. */
  startReasonForLastScore() {
    this.goTo(this.#lastScored ?? this.item);
    this.startReason();
  }

  finishReason() {
    this.focus();
    if (isAnswered(this.card.answer(this.item))) this.#advance();
  }

  cite() {
    this.card.toggleCitation(this.item, this.transcript.turn);
    this.draw();
  }

  goToCited() {
    const cited = [...this.card.answer(this.item).cited, ...(this.card.task.judged[this.item.key]?.cited ?? [])];
    const ahead = cited.filter((turn) => turn > this.transcript.turn);
    if (cited.length) this.transcript.goTo(Math.min(...(ahead.length ? ahead : cited)));
  }

  /** @param {number} turn */
  showTurn(turn) {
    this.view.makeRoomToRead();
    this.transcript.goTo(turn);
  }

  /** @param {number} direction */
  stepTurn(direction) {
    this.transcript.goTo(this.transcript.turn + direction);
  }

  flag() {
    showFlagDialog(this.card, this.transcript.turn, this.shell.work, () => this.draw());
  }

  // The session as a whole.

  undo() {
    if (!this.#isInView()) return;
    const step = this.shell.keeper.local.steps.pop();
    const card = this.shell.cards.find(({ task }) => task.id === step?.task);
    if (!step || !card?.canUndo(step)) {
      this.view.say(
        step ? t("That cannot be undone, because it has changed elsewhere since.") : t("Nothing to undo."),
        "warn",
      );
      return;
    }
    if (card !== this.card) this.shell.open(card);
    this.#lastScored = null;
    this.goTo(card.undo(step) ?? this.item);
    const messages = {
      rating: t("Took back the last change to this dimension."),
      flag: t("Took back the flag."),
      withdrawal: t("The flag is back."),
      committed: t("This session is no longer confirmed."),
      skipped: t("This session is no longer skipped."),
    };
    this.view.say(messages[step.kind], "warn");
  }

  askToSkip() {
    const { card } = this;
    const skip = () => {
      card.finish("skipped");
      this.shell.openNext();
    };
    const about = t("You need give no reason. Scores that you gave are kept, and you can come back to it.");
    showDialog(t("Skip"), element("p", {}, about), closingButton(t("Skip this session"), skip, "primary"));
  }

  /** @param {number} direction */
  turnTo(direction) {
    this.#keepPlace();
    this.shell.turnTo(direction);
  }

  showQueue() {
    this.shell.showQueue();
  }

  showCard() {
    showCardDialog(this.card.task.card);
  }

  showInstructions() {
    showInstructionsDialog(this.card.sheet, this.item.dimension);
  }
}
