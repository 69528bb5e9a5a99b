// SPDX-License-Identifier: GPL-2.0
// Every figure on the page: sums over the samples that the user has chosen. A weight is a pair, for
// the new recording and the old one.
import { NONE, ROOT, events, frames, profile, sides, threads } from "./profile.js";

/**
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {{ event: number, hidden: Set<number>, range: number[] | null }} Choice
 * @typedef {ReturnType<typeof weigh>} Weights
 */

/** @param {number} length */
const arrays = length => sides.map(() => new Float64Array(length));
/** @param {Float64Array[]} weights @param {number} index */
const pairAt = (weights, index) => [weights[0][index], weights[1]?.[index] ?? 0];

/** @param {Set<number>} hidden */
const shownThreads = hidden => Uint8Array.from(threads, (_, id) => hidden.has(id) ? 0 : 1);

/** For each node and each function, its own weight and its total. Threads have theirs even if hidden.
 * @param {Tree} tree @param {Choice} choice */
function weigh(tree, { event, hidden, range }) {
	const [from, to] = range ?? [0, Infinity], shown = shownThreads(hidden);
	const own = arrays(tree.count), total = arrays(tree.count), byThread = arrays(threads.length);
	const frameOwn = arrays(frames.length), frameTotal = arrays(frames.length);

	for (const side of sides) {
		const { count, stack, thread, first, slices, weight } = events[event].tracks[side];
		const owns = own[side], totals = total[side];

		for (let i = 0; i < count; i++) {
			const inside = Math.min(to, first[i] + slices[i]) - Math.max(from, first[i]);

			if (inside <= 0)
				continue;
			const part = weight[i] / slices[i] * inside;

			byThread[side][thread[i]] += part;
			owns[tree.leaf[stack[i]]] += part * shown[thread[i]];
		}
		for (let node = tree.count - 1; node > ROOT; node--) {
			totals[tree.parent[node]] += totals[node] += owns[node];
			frameOwn[side][tree.frame[node]] += owns[node];
			frameTotal[side][tree.frame[node]] += totals[node] * tree.outermost[node];
		}
	}
	return { tree, own, total, frameOwn, frameTotal, byThread, all: pairAt(total, ROOT) };
}

/** The weight in each slice of time, of all stacks or of those that end in `nodes`.
 * @param {Tree} tree @param {Choice} choice @param {number} side @param {Uint8Array} [nodes] */
function overTime(tree, { event, hidden }, side, nodes) {
	const { count, stack, thread, first, slices, weight } = events[event].tracks[side];
	const sums = new Float64Array(profile.time.slices + 1), shown = shownThreads(hidden);

	// Steps up and down first, so that a long wait costs no more than a short one.
	for (let i = 0; i < count; i++) {
		if (shown[thread[i]] && (!nodes || nodes[tree.leaf[stack[i]]])) {
			sums[first[i]] += weight[i] / slices[i];
			sums[first[i] + slices[i]] -= weight[i] / slices[i];
		}
	}
	for (let slice = 1; slice < sums.length; slice++)
		sums[slice] += sums[slice - 1];
	return sums.subarray(0, -1);
}

/** The weight of the stacks that end in `nodes`. @param {Weights} weights @param {Uint8Array} nodes */
function weightOf({ own }, nodes) {
	const weight = [0, 0];

	for (const side of sides) {
		for (let node = 0; node < nodes.length; node++)
			weight[side] += own[side][node] * nodes[node];
	}
	return weight;
}

/**
 * A stack counts once on each list: for the caller of the function's outermost call, and for the
 * callee of its innermost. So callers add up to its total, and so do callees with its own weight.
 * @param {Weights} weights @param {number} chosen
 */
function callsOf({ tree, own, total }, chosen) {
	/** @type {Map<number, number[]>[]} */
	const [callers, callees] = [new Map(), new Map()];
	const via = new Int32Array(tree.count).fill(NONE);
	let recurses = false;

	/** @param {Map<number, number[]>} list @param {number} frame @param {number[]} weight */
	function add(list, frame, weight) {
		const sum = list.get(frame) ?? [0, 0];

		if (weight[0] || weight[1])
			list.set(frame, [sum[0] + weight[0], sum[1] + weight[1]]);
	}

	for (let node = ROOT + 1; node < tree.count; node++) {
		const parent = tree.parent[node], frame = tree.frame[node];

		if (frame !== chosen) {
			via[node] = tree.frame[parent] === chosen ? frame : via[parent];
			if (via[node] !== NONE && (own[0][node] || own[1]?.[node]))
				add(callees, via[node], pairAt(own, node));
		} else if (tree.outermost[node]) {
			add(callers, tree.frame[parent], pairAt(total, node));
		} else {
			recurses ||= pairAt(total, node).some(Boolean);
		}
	}
	return { callers, callees, recurses };
}

export { callsOf, overTime, pairAt, weigh, weightOf };
