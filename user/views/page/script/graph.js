// SPDX-License-Identifier: GPL-2.0
// The graph: where its rows lie, and what the mouse, a finger and keys do in it. Callers are always
// below their callees.
import { figures, origin } from "./describe.js";
import { dispatchKey, element, make, penFor } from "./dom.js";
import { counted } from "./format.js";
import { boxes, focus, resetZoom, reveal, select, selected, zoomOut, zoomTo } from "./model.js";
import { brief } from "./names.js";
import { largestChange, legend, painterFor } from "./painter.js";
import { nameOf, profile } from "./profile.js";
import { listen, memo, state } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {{ clientX: number, clientY: number }} Point */

const ROW = matchMedia("(pointer: coarse)").matches ? 26 : 18, EDGE = 4;
const view = element("view"), extent = element("extent"), canvas = element("graph");

const layout = memo(() => [focus(), extent.clientWidth], () => {
	const { rows, narrow } = boxes().layOut(focus(), extent.clientWidth);

	return { rows, narrow, scale: profile.compares ? largestChange(rows) : 0 };
});

// How far the view is scrolled from the root's row. Unlike scrollTop, a resize leaves that alone.
let offset = 0, scrolledTo = 0, viewHeight = 0;
/** How each view was left. @type {Map<string, { offset: number, zoom: string, chosen: number }>} */
const leftAt = new Map();
/** @type {Point | null} */
let pointer = null;

const slack = () => Math.max(0, layout().rows.length * ROW + 2 * EDGE - view.clientHeight);
/** Between an offset and scrollTop, either way. @param {number} distance */
const turned = distance => boxes().outwards ? distance : slack() - distance;

/** Relative to the canvas. @param {number} depth */
function rowTop(depth) {
	const distance = EDGE + depth * ROW - Math.min(offset, slack());

	return boxes().outwards ? distance : view.clientHeight - distance - ROW;
}

/** @param {Point} point */
function boxAt({ clientX, clientY }) {
	const corner = canvas.getBoundingClientRect(), left = clientX - corner.x, y = clientY - corner.y;
	const depth = boxes().outwards ? Math.floor((y - rowTop(0)) / ROW) :
		Math.ceil((rowTop(0) - y) / ROW);

	return layout().rows[depth]?.find(({ x, width }) => left >= x && left < x + width)?.box;
}

function hover() {
	const box = pointer && boxAt(pointer);

	canvas.style.cursor = box ? "pointer" : "";
	if (!pointer || !box)
		return hideTooltip();
	const name = nameOf(box.frame), short = brief(name);

	showTooltip(pointer, [
		make("div", "code heading", short),
		...short === name ? [] : [make("div", "code whole", name)],
		...origin(box.frame) ? [make("div", "faint", origin(box.frame))] : [],
		...figures(box).map(line => make("div", "", line)),
	]);
}

function draw() {
	const width = extent.clientWidth, height = view.clientHeight, { rows, scale } = layout();
	const paint = painterFor(penFor(canvas, width, height), ROW - 1, scale);
	const first = rowTop(0), pitch = boxes().outwards ? ROW : -ROW;

	canvas.style.height = height + "px";
	rows.forEach((row, depth) => {
		const top = first + depth * pitch;

		if (top > -ROW && top < height)
			row.forEach(placed => paint(placed, top));
	});
	if (pointer)
		hover();
}

/** Scrolls no further than it takes. @param {number} depth */
function bringIntoView(depth) {
	offset = Math.min(offset, slack());
	offset = Math.max(0, Math.min(offset, depth * ROW), (depth + 1) * ROW + 2 * EDGE - view.clientHeight);
}

let shown = { view: "", zoom: "", selected: "", chosen: state.chosen };

/** Only a move of the user's own scrolls, and a view that comes back is where it was left. */
function followState() {
	const { view: name, zooms, chosen } = state, box = selected();
	const now = { view: name, zoom: String(zooms[name] ?? ""), selected: String(state.selected), chosen };
	const stays = name === shown.view;

	leftAt.set(shown.view, { ...shown, offset });
	const before = leftAt.get(name);

	offset = before?.zoom === now.zoom ? before.offset : Math.max(0, (focus().depth - 2) * ROW);
	if (box && (stays ? now.selected !== shown.selected : chosen !== before?.chosen))
		bringIntoView(box.depth);
	shown = now;
}

function showSelected() {
	const box = selected();

	element("zoom").hidden = !box || box === focus();
	element("reset").hidden = !focus().parent;
	element("selected").replaceChildren(...box ? [
		make("b", "code", brief(nameOf(box.frame), 40)),
		...figures(box).map(line => make("span", "", line)),
	] : []);
}

function render() {
	const { rows, narrow, scale } = layout();

	followState();
	showSelected();
	element("empty").hidden = rows.length > 0;
	element("legend").replaceChildren(...legend(scale));
	element("narrow").textContent = narrow ? `${counted(narrow, "branch", "branches")} too narrow to draw` : "";
	extent.style.height = view.clientHeight + slack() + "px";
	view.scrollTop = turned(Math.min(offset, slack()));
	scrolledTo = view.scrollTop;
	viewHeight = view.clientHeight;
	draw();
}

/** @param {number} by  1 goes away from the root */
function moveInDepth(by) {
	const box = selected();
	const widest = (/** @type {import("./boxes.js").Box[]} */ all) =>
		all.reduce((best, other) => other.size > best.size ? other : best, all[0]);
	const next = !box ? focus() : by > 0 ? widest(boxes().childrenOf(box)) : box.parent;

	if (next)
		reveal(next);
}

/** @param {number} by */
function moveInRow(by) {
	const row = layout().rows[selected()?.depth ?? -1] ?? [];
	const at = row.findIndex(({ box }) => box === selected());

	select(at < 0 ? focus() : (row[at + by] ?? row[at]).box);
}

const zoomToSelected = () => zoomTo(selected() ?? focus());

/** The keys that work in the graph, and wherever nothing else wants them. */
const graphKeys = {
	ArrowUp: () => moveInDepth(boxes().outwards ? -1 : 1),
	ArrowDown: () => moveInDepth(boxes().outwards ? 1 : -1),
	ArrowLeft: () => moveInRow(-1),
	ArrowRight: () => moveInRow(1),
	Enter: zoomToSelected,
	Backspace: zoomOut,
};

function startGraph() {
	let isTouch = false;

	canvas.onpointerdown = event => {
		isTouch = event.pointerType !== "mouse";
	};
	canvas.onpointermove = canvas.onpointerleave = event => {
		pointer = event.pointerType === "mouse" && event.type === "pointermove" ? event : null;
		hover();
	};
	canvas.onclick = event => {
		const box = boxAt(event);

		// A finger cannot point, so its first tap only reads.
		if (box)
			(isTouch && box !== selected() ? select : zoomTo)(box);
	};
	view.onscroll = () => {
		// A script or a resize scrolls too.
		if (view.scrollTop === scrolledTo || view.clientHeight !== viewHeight)
			return;
		scrolledTo = view.scrollTop;
		offset = Math.max(0, turned(scrolledTo));
		draw();
	};
	addEventListener("scroll", hover);
	view.onkeydown = event => dispatchKey(event, graphKeys);
	// Each hides its button, which would drop the keyboard's focus.
	for (const [id, action] of Object.entries({ zoom: zoomToSelected, reset: resetZoom })) {
		element(id).onclick = () => {
			view.focus({ preventScroll: true });
			action();
		};
	}
	listen(render);
	new ResizeObserver(() => requestAnimationFrame(render)).observe(view);
}

export { graphKeys, startGraph };
