// SPDX-License-Identifier: GPL-2.0
// Which functions, and which boxes, match.
import { compilePattern } from "./pattern.js";
import { frames } from "./profile.js";
import { nodesLeadingTo, nodesWithin } from "./tree.js";

/** @typedef {import("./boxes.js").Box} Box */

const MOST_LOOKS = 100000;

/** @type {string[] | undefined} */
let lowerCase;

/** Marks the frames that match, or says why it cannot. @param {string} text @param {boolean} isPattern */
function findFrames(text, isPattern) {
	if (!text)
		return { marked: null, problem: "" };
	try {
		const wanted = text.toLowerCase();
		const test = isPattern ? compilePattern(text) :
			(/** @type {string} */ name) => name.includes(wanted);

		lowerCase ??= frames.map(frame => frame.name.toLowerCase());
		return { marked: Uint8Array.from(lowerCase, name => test(name) ? 1 : 0), problem: "" };
	} catch (error) {
		return { marked: null, problem: /** @type {Error} */ (error).message };
	}
}

/** @param {number} frame */
function markOne(frame) {
	const marked = new Uint8Array(frames.length);

	marked[frame] = 1;
	return marked;
}

/** Up to `most` boxes with a marked frame, from `start` on, the widest first.
 * @param {import("./boxes.js").Boxes} boxes @param {Box} start
 * @param {Uint8Array} marked @param {number} most */
function findBoxes(boxes, start, marked, most) {
	const leads = (boxes.outwards ? nodesWithin : nodesLeadingTo)(boxes.tree, marked);
	const found = [], waiting = [start]; // the widest last

	for (let looks = 0; waiting.length && found.length < most && looks < MOST_LOOKS; looks++) {
		const box = /** @type {Box} */ (waiting.pop());

		if (marked[box.frame])
			found.push(box);
		for (const child of boxes.childrenOf(box)) {
			let low = 0, high = waiting.length;

			if (!child.nodes.some(node => leads[node]))
				continue;
			while (low < high) {
				const middle = low + high >> 1;

				if (waiting[middle].size <= child.size)
					low = middle + 1;
				else
					high = middle;
			}
			waiting.splice(low, 0, child);
		}
	}
	return { found, isPartial: waiting.length > 0 };
}

export { findBoxes, findFrames, markOne };
