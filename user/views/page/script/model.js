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

/** Selects a function's widest box within the zoom, if it has one. @param {number} frame */
function selectingFrame(frame) {
	const [box] = frame === NONE ? [] : findBoxes(boxes(), focus(), markOne(frame), 1).found;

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

/** Goes to the widest box of the chosen function, wherever it is. */
function revealChosen() {
	const [box] = findBoxes(boxes(), boxes().root, markOne(state.chosen), 1).found;

	if (box)
		reveal(box);
}

/** Each view keeps its zoom, and the chosen function stays so. @param {string} view */
function showView(view) {
	if (isPivoted(view) && state.chosen === NONE)
		return;
	step({ view, selected: null, ...isPivoted(view) ? pivoting(state.chosen) : {} });
	change(selectingFrame(state.chosen));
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
