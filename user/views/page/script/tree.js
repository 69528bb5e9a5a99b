// SPDX-License-Identifier: GPL-2.0
// The call tree, with or without inlined frames, in flat arrays. A node's number is greater than
// its parent's, so one pass can carry a fact down the tree, or a sum up.
import { NONE, ROOT, frames, hasInlines, isInlined, stacks } from "./profile.js";

/** @typedef {ReturnType<typeof link>} Tree */

/** Gives the stacks with each inlined frame folded into its caller. */
function foldInlines() {
	const frame = new Int32Array(stacks.count).fill(NONE), parent = new Int32Array(stacks.count);
	const folded = new Int32Array(stacks.count);
	// A hash table from a parent and a frame to their node.
	const slots = new Int32Array(4 << Math.log2(stacks.count)), mask = slots.length - 1;
	let count = 1;

	for (let node = ROOT + 1; node < stacks.count; node++) {
		const above = folded[stacks.parent[node]], id = stacks.frame[node];

		if (isInlined(id)) {
			folded[node] = above;
			continue;
		}
		const hash = Math.imul(above, 0x9e3779b1) ^ Math.imul(id, 0x85ebca6b);
		let slot = (hash ^ hash >>> 15) & mask;

		while (slots[slot] && (frame[slots[slot]] !== id || parent[slots[slot]] !== above))
			slot = slot + 1 & mask;
		if (!slots[slot]) {
			frame[count] = id;
			parent[count] = above;
			slots[slot] = count++;
		}
		folded[node] = slots[slot];
	}
	return { count, frame, parent, leaf: stacks.leaf.map(node => folded[node]) };
}

/** Adds lists of children, which end at 0, and marks each function's outermost calls.
 * @param {typeof stacks} nodes */
function link({ count, frame, parent, leaf }) {
	const child = new Int32Array(count), sibling = new Int32Array(count);
	const outermost = new Uint8Array(count), open = new Int32Array(frames.length);

	for (let node = count - 1; node > ROOT; node--) {
		sibling[node] = child[parent[node]];
		child[parent[node]] = node;
	}
	for (let node = child[ROOT]; node;) {
		outermost[node] = open[frame[node]]++ ? 0 : 1;
		let next = child[node];

		for (; !next && node; node = parent[node]) {
			open[frame[node]]--;
			next = sibling[node];
		}
		node = next;
	}
	return { count, frame, parent, leaf, child, sibling, outermost };
}

/** @type {Tree | undefined} */
let whole;
/** @type {Tree | undefined} */
let folded;

/** @param {boolean} inlines */
const treeFor = inlines =>
	inlines || !hasInlines ? whole ??= link(stacks) : folded ??= link(foldInlines());

/** The nodes that have a marked frame, or are called from one.
 * @param {Tree} tree @param {Uint8Array} marked */
function nodesWithin({ count, frame, parent }, marked) {
	const within = new Uint8Array(count);

	for (let node = ROOT + 1; node < count; node++)
		within[node] = within[parent[node]] | marked[frame[node]];
	return within;
}

/** The nodes that have a marked frame, or call one. @param {Tree} tree @param {Uint8Array} marked */
function nodesLeadingTo({ count, frame, parent }, marked) {
	const leads = new Uint8Array(count);

	for (let node = count - 1; node > ROOT; node--)
		leads[parent[node]] |= leads[node] |= marked[frame[node]];
	return leads;
}

export { nodesLeadingTo, nodesWithin, treeFor };
