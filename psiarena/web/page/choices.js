// The answers that a dimension offers.

import { element } from "./dom.js";
import { currentLanguage, pick, showScore, t } from "./language.js";
import { agree, allows } from "./scorecard.js";

const MOST_BUTTONS = 11;

/** @typedef {Given & {label: string, name: string, anchor: string}} Choice `name` is empty where the label says it all. */

/** Whether a score may have to be typed, because it has no key of its own. @param {Dimension} dimension */
export function needsTyping(dimension) {
  return (
    dimension.decimal || dimension.low < 0 || dimension.high > 9 || dimension.choices.some(({ key }) => key.length > 1)
  );
}

/** @param {Dimension} dimension @returns {Choice[]} */
function levelsOf(dimension) {
  const anchors = dimension.anchors[currentLanguage()] ?? Object.values(dimension.anchors)[0] ?? [];
  const hasFewLevels = dimension.high - dimension.low < MOST_BUTTONS;
  const levels = [];
  for (let score = dimension.low; score <= dimension.high; score++) {
    const anchor = anchors[score - dimension.low] ?? "";
    const name = dimension.kind === "yes_no" ? showScore({ status: "scored", score }, dimension) : "";
    if (hasFewLevels || anchor) levels.push({ status: "scored", score, label: String(score), name, anchor });
  }
  return dimension.kind === "yes_no" ? levels.reverse() : levels;
}

/** @param {Dimension} dimension @returns {Choice[]} */
function categoriesOf(dimension) {
  return dimension.choices.map(({ id, key, name, description }) => ({
    status: "scored",
    score: null,
    choice: id,
    label: key,
    name: pick(name) || id,
    anchor: pick(description),
  }));
}

/** @param {Dimension} dimension @returns {Choice[]} */
export function choicesOf(dimension) {
  const choices = dimension.kind === "category" ? categoriesOf(dimension) : levelsOf(dimension);
  if (!dimension.offer_na) return choices;
  const anchor = pick(dimension.na_when) || t("The occasion never arose.");
  return [...choices, { status: "na", score: null, label: "N/A", name: "", anchor }];
}

/** The number by which an answer is given, or "". @param {Dimension} dimension @param {Given} answer */
export function numberOf(dimension, answer) {
  if (answer.score !== null) return String(answer.score);
  return categoriesOf(dimension).find((choice) => agree(choice, answer))?.label ?? "";
}

/** What to tell a rater who does not know how to answer. @param {Dimension} dimension */
export function whichKeys(dimension) {
  if (dimension.kind === "yes_no") return t("Press 1 for yes or 0 for no.");
  if (dimension.kind === "category") return t("Press the number of a choice, or click it.");
  return t("Give a score from {low} to {high}.", { low: dimension.low, high: dimension.high });
}

/** Null for anything that is not on the scale: a score is never rounded.
 * @param {Dimension} dimension @param {string} text @returns {Given | null} */
export function readScore(dimension, text) {
  const typed = text.normalize("NFKC").trim().replace(/[,。]/, ".");
  if (dimension.kind === "category") return categoriesOf(dimension).find(({ label }) => label === typed) ?? null;
  if (!/^[+-]?\d+(\.\d+)?$/.test(typed) || !allows(dimension, Number(typed))) return null;
  return { status: "scored", score: Number(typed) };
}

/** @param {Choice | undefined} choice */
export function anchorText(choice) {
  return element(
    "span",
    {},
    choice?.name && element("strong", {}, `${choice.name} `),
    element("span", {}, choice?.anchor),
  );
}
