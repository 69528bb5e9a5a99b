// SPDX-License-Identifier: GPL-2.0
// What follows from the state, each worked out once, and the moves that several parts offer.
import { Boxes, ancestry, pathOf } from "./boxes.js";
import { NONE, isInlined } from "./profile.js";
import { findBoxes, findFrames, markOne } from "./search.js";
import { change, memo, state, step } from "./state.js";
import { nodesWithin, treeFor } from "./tree.js";
import { weigh } from "./weights.js";

/** @typedef {import("./boxes.js").Box} Box */

const MOST_MATCHES = 500;
// Of the graph's width.
const NOTICEABLE = 0.005;

const tree = () => treeFor(state.inlines);
const weights = memo(() => [tree(), state.event, state.hidden, state.range], () => weigh(tree(), state));
const boxes = memo(() => [weights(), state.view, state.pivot, state.widths, state.order],
	() => new Boxes(weights(), state));
const focus = memo(() => [boxes(), state.zooms], () => boxes().follow(state.zooms[state.view] ?? []));

const selected = memo(() => [boxes(), state.selected], () => {
	const box = state.selected && boxes().follow(state.selected);

	return box?.frame === state.chosen ? box : null;
});

const matches = memo(() => [state.search, state.pattern], () => findFrames(state.search, state.pattern));

const matchedNodes = memo(() => [tree(), matches()], () => {
	const { marked } = matches();

	return marked && nodesWithin(tree(), marked);
});

const matchedBoxes = memo(() => [boxes(), matches()], () => {
	const { marked } = matches();

	return marked ? findBoxes(boxes(), boxes().root, marked, MOST_MATCHES) :
		{ found: [], isPartial: false };
});

const isPivoted = (view = state.view) => view === "callers" || view === "callees";

/** @param {Box} box */
const selecting = box => ({ selected: pathOf(box), chosen: box.frame });
/** @param {Box} box */
const zooming = box => ({ zooms: { ...state.zooms, [state.view]: pathOf(box) } });

/** @param {Box} box */
const select = box => change(selecting(box));

/** @param {Box} box */
const zoomTo = box => change({ ...selecting(box), ...zooming(box) }, box !== focus());

function zoomOut() {
	const { parent } = focus();

	if (parent)
		step(zooming(parent));
}

const resetZoom = () => step(zooming(boxes().root));

/** Selects a box, and zooms only as far as it takes to see it. @param {Box} box */
function reveal(box) {
	const line = ancestry(box), shows = (/** @type {Box} */ at) => box.size >= at.size * NOTICEABLE;

	if (ancestry(focus()).includes(box) || (line.includes(focus()) && shows(focus())))
		select(box);
	else
		step({ ...selecting(box), ...zooming(line.find(shows) ?? box) });
}

/** A function's widest box, or in the inverted graph the one for its own weight.
 * @param {number} frame @param {Box} within @returns {Box | undefined} */
function boxFor(frame, within) {
	if (frame === NONE)
		return undefined;
	const own = state.view === "inverted" && !within.parent ?
		boxes().childrenOf(within).find(box => box.frame === frame) : undefined;

	return own ?? findBoxes(boxes(), within, markOne(frame), 1).found[0];
}

/** Stays within the zoom. @param {number} frame */
function selectingFrame(frame) {
	const box = boxFor(frame, focus());

	return box ? selecting(box) : { chosen: frame, selected: null };
}

/** @param {number} pivot */
const pivoting = pivot =>
	pivot === state.pivot ? {} : { pivot, zooms: { ...state.zooms, callers: [], callees: [] } };

/** @param {number} frame @param {boolean} isStep */
function choose(frame, isStep = false) {
	change(isPivoted() ? { ...pivoting(frame), chosen: frame, selected: [] } : selectingFrame(frame),
		isStep);
}

/** Goes to the box of the chosen function, wherever it is. */
function revealChosen() {
	const box = boxFor(state.chosen, boxes().root);

	if (box)
		reveal(box);
}

/** Each view keeps its zoom, and the chosen function stays so. @param {string} view */
function showView(view) {
	if (isPivoted(view) && state.chosen === NONE)
		return;
	// The box to select is one of the new view.
	Object.assign(state, { view, ...isPivoted(view) ? pivoting(state.chosen) : {} });
	step(selectingFrame(state.chosen));
}

/** An inlined function hands its part over to the one that it lies in. @param {boolean} inlines */
function showInlines(inlines) {
	let chosen = state.chosen;

	if (!inlines && isInlined(chosen)) {
		let node = selected()?.nodes[0] ?? tree().frame.indexOf(chosen);

		while (node > 0 && isInlined(chosen))
			chosen = tree().frame[node = tree().parent[node]];
	}
	const losesPivot = !inlines && isPivoted() && isInlined(state.pivot);

	step({ inlines, chosen, ...losesPivot ? pivoting(chosen) : {} });
}

/** @param {number} by  1 or -1 */
function stepThroughMatches(by) {
	const { found } = matchedBoxes(), at = found.findIndex(box => box === selected());

	if (found.length)
		reveal(found[((at < 0 && by < 0 ? 0 : at) + by + found.length) % found.length]);
}

export {
	boxes, choose, focus, isPivoted, matchedBoxes, matchedNodes, matches, resetZoom, reveal,
	revealChosen, select, selected, showInlines, showView, stepThroughMatches, tree, weights,
	zoomOut, zoomTo,
};
