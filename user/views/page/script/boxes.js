// SPDX-License-Identifier: GPL-2.0
// The boxes of a graph. Each gets its children only when they are asked for, so the cost of a view
// follows what it shows, and not the size of the recording.
import { NEW, NONE, OLD, ROOT, isInlined, sides } from "./profile.js";

/**
 * @typedef {import("./weights.js").Weights} Weights
 * @typedef {import("./state.js").State} State
 * @typedef {object} Box
 * @property {Box | null} parent
 * @property {number} frame
 * @property {number} depth
 * @property {number[]} weight
 * @property {number} size  what its width stands for
 * @property {number[]} nodes  of the tree, that it shows
 * @property {number[]} origins  going outwards: for each of those, the node whose weight it carries
 * @property {Box[]} [children]
 * @typedef {{ box: Box, x: number, width: number }} Placed
 */

const NARROWEST = 0.4, MOST_DETOURS = 5000;

/** @param {Box | null} parent @param {number} frame @returns {Box} */
const makeBox = (parent, frame) => ({
	parent, frame, depth: parent ? parent.depth + 1 : 0, weight: [0, 0], size: 0, nodes: [], origins: [],
});

/** From the root to the box. @param {Box} box */
function ancestry(box) {
	const line = [box];

	while (box.parent)
		line.push(box = box.parent);
	return line.reverse();
}

/** @param {Box} box */
const pathOf = box => ancestry(box).slice(1).map(step => step.frame);

class Boxes {
	/** @param {Weights} weights @param {Pick<State, "view" | "pivot" | "widths" | "order">} shape */
	constructor(weights, { view, pivot, widths, order }) {
		const { tree } = weights, whole = view === "flame" || view === "inverted";

		this.tree = tree;
		this.outwards = view === "inverted" || view === "callers";
		this.source = view === "inverted" ? weights.own : weights.total;
		this.widths = widths;
		this.order = order;
		this.root = makeBox(null, whole ? NONE : pivot);
		if (view === "flame")
			this.add(this.root, ROOT, ROOT);
		for (let node = ROOT + 1; view !== "flame" && node < tree.count; node++) {
			if (whole ? this.weighs(node) : tree.frame[node] === pivot && tree.outermost[node])
				this.add(this.root, node, node);
		}
	}

	/** @param {number} node */
	weighs(node) {
		return this.source[NEW][node] > 0 || this.source[OLD]?.[node] > 0;
	}

	/** @param {Box} box @param {number} node @param {number} origin */
	add(box, node, origin) {
		box.nodes.push(node);
		if (this.outwards)
			box.origins.push(origin);
		for (const side of sides)
			box.weight[side] += this.source[side][origin];
		box.size = (this.widths === "old" ? 0 : box.weight[NEW]) +
			(this.widths === "new" ? 0 : box.weight[OLD]);
	}

	/** @param {Box} box */
	childrenOf(box) {
		if (box.children)
			return box.children;
		const { frame, parent, child, sibling } = this.tree;
		/** @type {Map<number, Box>} */
		const found = new Map();
		const add = (/** @type {number} */ node, /** @type {number} */ origin) => {
			if (node === ROOT || !this.weighs(origin))
				return;
			let next = found.get(frame[node]);

			if (!next)
				found.set(frame[node], next = makeBox(box, frame[node]));
			this.add(next, node, origin);
		};

		box.nodes.forEach((node, i) => {
			// The root of the inverted graph lies before the innermost frames.
			if (this.outwards)
				add(box.frame === NONE ? node : parent[node], box.origins[i]);
			for (let callee = this.outwards ? 0 : child[node]; callee; callee = sibling[callee])
				add(callee, callee);
		});
		// Frames are numbered by their names.
		return box.children = [...found.values()].filter(next => next.size > 0).sort((a, b) =>
			(this.order === "weight" ? b.size - a.size : 0) || a.frame - b.frame);
	}

	/** The widest child with that frame, also if inlined frames lie between.
	 * @param {Box} box @param {number} frame */
	childFor(box, frame) {
		const direct = this.childrenOf(box).find(child => child.frame === frame), detours = [box];
		let best = direct;

		for (let i = 0; !direct && i < Math.min(detours.length, MOST_DETOURS); i++) {
			for (const child of this.childrenOf(detours[i])) {
				if (child.frame === frame && child.size > (best?.size ?? 0))
					best = child;
				else if (isInlined(child.frame))
					detours.push(child);
			}
		}
		return best;
	}

	/** As far along a path as this graph goes. The path may be of one with other choices.
	 * @param {number[]} path */
	follow(path) {
		let box = this.root;

		for (const frame of path) {
			const next = this.childFor(box, frame);

			if (!next && !isInlined(frame))
				break;
			box = next ?? box;
		}
		return box;
	}

	/** The rows from the root on, with `focus` at full width. @param {Box} focus @param {number} width */
	layOut(focus, width) {
		/** @type {Placed[][]} */
		const rows = focus.size ? ancestry(focus).map(box => [{ box, x: 0, width }]) : [];
		const pixels = width / focus.size;
		let narrow = 0;

		for (let row = rows.at(-1); row; row = rows[row[0].box.depth + 1]) {
			for (let { box, x } of row) {
				for (const child of this.childrenOf(box)) {
					if (child.size * pixels >= NARROWEST)
						(rows[child.depth] ??= []).push({ box: child, x, width: child.size * pixels });
					else
						narrow++;
					x += child.size * pixels;
				}
			}
		}
		return { rows, narrow };
	}
}

export { Boxes, ancestry, pathOf };
