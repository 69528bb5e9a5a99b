// SPDX-License-Identifier: GPL-2.0
// How boxes look, and the legend that says so.
import { amount, changeIn, fate, swatch } from "./describe.js";
import { make } from "./dom.js";
import { focus, matches, selected } from "./model.js";
import { fitted } from "./names.js";
import { blend, css, frameColour, kindColour, palette } from "./palette.js";
import { INLINED, KINDS, NONE, frames, nameOf, profile } from "./profile.js";
import { state } from "./state.js";

/** @typedef {import("./boxes.js").Placed} Placed */

const FONT = "12px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
const PADDING = 4, SHORTEST_LABEL = 3, STRIPE = 8;
const kindsPresent = new Set(frames.map(frame => frame.kind));

/** The change that gets the strongest colour. @param {Placed[][]} rows */
const largestChange = rows => rows.slice(focus().depth).flat()
	.reduce((most, { box }) => Math.max(most, Math.abs(changeIn(box.weight))), 0);

/** @param {import("./boxes.js").Box} box @param {number} scale */
function colourOf(box, scale) {
	const { neutral, more, less, found, ground } = palette(), { marked } = matches();
	const change = changeIn(box.weight);
	const strength = fate(box.weight) ? 1 : Math.min(1, Math.abs(change) / (scale || 1));
	const usual = profile.compares ? blend(neutral, change > 0 ? more : less, strength) :
		frameColour(box.frame);

	if (marked?.[box.frame])
		return found;
	return marked || box.depth < focus().depth ? blend(usual, ground, 0.55) : usual;
}

/** @param {CanvasRenderingContext2D} pen */
function stripes(pen) {
	const tile = make("canvas", "");

	tile.width = tile.height = STRIPE;
	const ink = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));

	ink.fillStyle = css(palette().ground) + "48";
	for (let y = 0; y < STRIPE; y++) {
		ink.fillRect(STRIPE - y, y, 3, 1);
		ink.fillRect(-y, y, 3, 1);
	}
	return pen.createPattern(tile, "repeat") ?? "transparent";
}

/** Gives a function that paints one box.
 * @param {CanvasRenderingContext2D} pen @param {number} height @param {number} scale */
function painterFor(pen, height, scale) {
	pen.font = FONT;
	pen.textBaseline = "middle";
	const character = pen.measureText("m").width, striped = profile.compares && stripes(pen);

	return (/** @type {Placed} */ { box, x, width }, /** @type {number} */ top) => {
		const inner = width > 2 ? width - 1 : width;
		const room = Math.floor((inner - 2 * PADDING + 2) / character);

		pen.fillStyle = css(colourOf(box, scale));
		pen.fillRect(x, top, inner, height);
		if (striped && fate(box.weight)) {
			pen.fillStyle = striped;
			pen.fillRect(x, top, inner, height);
		}
		if (room >= SHORTEST_LABEL) {
			pen.fillStyle = palette().text;
			pen.fillText(fitted(nameOf(box.frame), room), x + PADDING, top + height / 2, inner - PADDING);
		}
		if (box === selected() || (box.frame === state.chosen && box.frame !== NONE && width > 3)) {
			// It starts in the gap around the box, or it would hide underscores.
			const line = box === selected() ? 2 : 1, out = 1 - line / 2;

			pen.lineWidth = line;
			pen.strokeStyle = palette().text;
			pen.strokeRect(x - out, top - out, inner + 2 * out, height + 2 * out);
		}
	};
}

/** @param {number} scale */
function legend(scale) {
	const { neutral, more, less } = palette();
	const entry = (/** @type {number} */ colour, /** @type {string} */ text, classes = "") =>
		make("span", classes, swatch(colour), text);

	if (!profile.compares) {
		return KINDS.flatMap((name, kind) =>
			kindsPresent.has(kind) && (kind !== INLINED || state.inlines) ?
				entry(kindColour(kind), name) : []);
	}
	return [
		entry(less, "vanished", "striped"),
		...scale ? [entry(less, `${amount(scale)} less`)] : [],
		entry(neutral, "same"),
		...scale ? [entry(more, `${amount(scale)} more`)] : [],
		entry(more, "appeared", "striped"),
	];
}

export { largestChange, legend, painterFor };
