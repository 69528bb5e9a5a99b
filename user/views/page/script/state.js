// SPDX-License-Identifier: GPL-2.0
// All that the user has chosen. Parts of the page change it, and draw themselves when it changes.
import { NONE, profile } from "./profile.js";

/**
 * A value is replaced, never changed in place, so that a change shows in its identity.
 * @typedef {object} State
 * @property {number} event
 * @property {Set<number>} hidden  threads
 * @property {number[] | null} range  the first slice, and the one after the last
 * @property {boolean} inlines
 * @property {string} view  one of VIEWS
 * @property {number} pivot  the function whose callers or callees are the graph
 * @property {Record<string, number[]>} zooms  for each view, the frames from its root to its focus
 * @property {string} widths  in a comparison: "both", "new" or "old"
 * @property {string} order  of neighbours: "name" or "weight"
 * @property {number} chosen  a function
 * @property {number[] | null} selected  the frames that lead to a box
 * @property {string} search
 * @property {boolean} pattern
 * @property {string} sort  a column of the table
 * @property {boolean} reversed
 */

const VIEWS = ["flame", "inverted", "callers", "callees"];

/** @type {State} */
const initial = {
	event: 0, hidden: new Set(), range: null, inlines: false,
	view: profile.inverted ? "inverted" : "flame", pivot: NONE, zooms: {}, widths: "both", order: "name",
	chosen: NONE, selected: null, search: "", pattern: false,
	sort: profile.compares ? "own-change" : "own", reversed: false,
};
const state = { ...initial };

/** @type {((isStep: boolean) => void)[]} */
const listeners = [];

/** @param {(isStep: boolean) => void} listener */
const listen = listener => listeners.push(listener);

/** @param {Partial<State>} changes */
function change(changes, isStep = false) {
	Object.assign(state, changes);
	listeners.forEach(listener => listener(isStep));
}

/** A change that Back undoes. @param {Partial<State>} changes */
const step = changes => change(changes, true);

/** Gives a function that runs `work` again only when one of `inputs()` is another.
 * @template T @param {() => unknown[]} inputs @param {() => T} work @returns {() => T} */
function memo(inputs, work) {
	/** @type {unknown[] | undefined} */
	let last;
	/** @type {T} */
	let result;

	return () => {
		const now = inputs();

		if (!last || now.some((value, i) => value !== last?.[i]))
			result = work();
		last = now;
		return result;
	};
}

export { VIEWS, change, initial, listen, memo, state, step };
