// SPDX-License-Identifier: GPL-2.0
// Weights, functions and boxes in words.
import { make } from "./dom.js";
import { counted, duration, grouped, percent, signed } from "./format.js";
import { boxes, weights } from "./model.js";
import { brief } from "./names.js";
import { css, frameColour } from "./palette.js";
import { KINDS, NEW, NONE, OLD, TASK, events, frames, isInlined, nameOf, profile } from "./profile.js";
import { state } from "./state.js";

const TAG_ROOM = 9;

/** Without the event's name, for a column. @param {number} weight */
const bare = weight => events[state.event].unit === null ? duration(weight) : grouped(weight);
/** @param {number} weight */
const amount = weight => events[state.event].unit === "samples" ? counted(weight, "sample") :
	[bare(weight), events[state.event].unit].filter(Boolean).join(" ");
/** @param {number[]} weight */
const changeIn = weight => weight[NEW] - weight[OLD];

/** @param {number[]} weight */
function weighed(weight) {
	if (!profile.compares)
		return `${amount(weight[NEW])} (${percent(weight[NEW], weights().all[NEW])})`;
	return `${bare(weight[OLD])} → ${amount(weight[NEW])} (${signed(changeIn(weight), bare)})`;
}

/** In a comparison, whether only one recording has it. @param {number[]} weight */
function fate(weight) {
	if (!profile.compares || !weight[NEW] === !weight[OLD])
		return "";
	return weight[NEW] ? "appeared" : "vanished";
}

/** @param {number} frame */
const origin = frame => frame === NONE ? "" :
	[KINDS[frames[frame].kind], frames[frame].binary].filter(Boolean).join(", ");

/** The lines of figures for a box. @param {import("./boxes.js").Box} box */
function figures(box) {
	const isCode = box.frame !== NONE && frames[box.frame].kind !== TASK;
	const main = [weighed(box.weight), fate(box.weight)].filter(Boolean).join(", ");

	if (state.view === "inverted" && box.depth)
		return [`${box.depth === 1 ? "Own" : "Own, by way of this caller"} ${main}`];
	if (!isCode || boxes().outwards)
		return [main];
	const own = [NEW, OLD].map(side =>
		box.nodes.reduce((sum, node) => sum + (weights().own[side]?.[node] ?? 0), 0));

	return [`Total ${main}`, `Own ${weighed(own)}`];
}

/** @param {number} colour */
function swatch(colour) {
	const made = make("i", "swatch");

	made.style.background = css(colour);
	return made;
}

/** A function in a list. @param {number} frame @param {string} tag @param {number} room */
function nameCell(frame, tag, room) {
	const tags = [isInlined(frame) ? "inlined" : "", tag].filter(Boolean);
	const cell = make("span", "name", swatch(frameColour(frame)),
		make("span", "code", brief(nameOf(frame), room - TAG_ROOM * tags.length)),
		...tags.map(text => make("span", `tag ${text}`, text)));

	cell.title = nameOf(frame);
	return cell;
}

/** The class that colours a change. @param {number} change */
const trend = change => change > 0 ? "more" : change < 0 ? "less" : "";

export { amount, bare, changeIn, fate, figures, nameCell, origin, swatch, trend, weighed };
