// SPDX-License-Identifier: GPL-2.0
// The table of functions. Only the rows in sight are elements.
import { bare, changeIn, fate, nameCell, trend } from "./describe.js";
import { clamp, dispatchKey, element, make, withBar } from "./dom.js";
import { grouped, percent, signed } from "./format.js";
import { choose, matches, revealChosen, weights } from "./model.js";
import { brief } from "./names.js";
import { NEW, OLD, TASK, frames, profile } from "./profile.js";
import { change, listen, memo, state } from "./state.js";
import { pairAt } from "./weights.js";

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(frame: number) => number | string} rank  the least comes first
 * @property {(frame: number) => HTMLElement} cell
 */

const ROW = matchMedia("(pointer: coarse)").matches ? 34 : 24, CHARACTER = 7.3;
const table = element("table"), body = element("rows"), head = element("columns");
let nameRoom = 0;

/** @param {number} frame */
const own = frame => pairAt(weights().frameOwn, frame);
/** @param {number} frame */
const total = frame => pairAt(weights().frameTotal, frame);

/** @param {string} key @param {string} title @param {typeof own} weight @returns {Column} */
const shareColumn = (key, title, weight) => ({
	key, title,
	rank: frame => -weight(frame)[NEW],
	cell: frame => withBar(make("span", "", make("span", "faint", bare(weight(frame)[NEW])), " ",
		make("span", "share", percent(weight(frame)[NEW], weights().all[NEW]))),
	weight(frame)[NEW] / weights().all[NEW]),
});

/** The largest changes come first, either way.
 * @param {string} key @param {string} title @param {typeof own} weight @returns {Column} */
const changeColumn = (key, title, weight) => ({
	key, title,
	rank: frame => -Math.abs(changeIn(weight(frame))),
	cell: frame => withBar(make("span", trend(changeIn(weight(frame))), signed(changeIn(weight(frame)), bare)),
		changeIn(weight(frame)) / Math.max(...weights().all)),
});

/** @param {string} key @param {string} title @param {number} side @returns {Column} */
const sideColumn = (key, title, side) => ({
	key, title,
	rank: frame => -total(frame)[side],
	cell: frame => make("span", "faint", bare(total(frame)[side])),
});

/** @type {Column[]} */
const columns = [
	...profile.compares ? [
		changeColumn("own-change", "Own ±", own), changeColumn("total-change", "Total ±", total),
		sideColumn("old", "Old total", OLD), sideColumn("new", "New total", NEW),
	] : [shareColumn("own", "Own", own), shareColumn("total", "Total", total)],
	{
		key: "function", title: "Function",
		rank: frame => brief(frames[frame].name).toLowerCase(),
		cell: frame => nameCell(frame, fate(total(frame)), nameRoom),
	},
	{
		key: "binary", title: "Binary",
		rank: frame => frames[frame].binary,
		cell: frame => make("span", "faint", frames[frame].binary),
	},
];

const sortedBy = () => columns.find(({ key }) => key === state.sort) ?? columns[0];

const rows = memo(() => [weights(), matches(), state.sort, state.reversed], () => {
	const { marked } = matches(), { frameTotal } = weights(), { rank } = sortedBy();
	const way = state.reversed ? -1 : 1;

	return [...frames.keys()]
		.filter(frame => frames[frame].kind !== TASK && (!marked || marked[frame]) &&
			frameTotal.some(side => side[frame]))
		.map(frame => ({ frame, rank: rank(frame), total: frameTotal[NEW][frame] }))
		.sort((a, b) => (a.rank < b.rank ? -way : a.rank > b.rank ? way : b.total - a.total))
		.map(({ frame }) => frame);
});

/** @param {number} frame @param {number} place */
function makeRow(frame, place) {
	const row = make("div", "row", ...columns.map(({ key, cell }) => {
		const made = cell(frame);

		made.classList.add(key);
		made.setAttribute("role", "gridcell");
		return made;
	}));

	row.id = `row-${place}`;
	row.setAttribute("role", "row");
	row.setAttribute("aria-rowindex", String(place + 2));
	row.setAttribute("aria-selected", String(frame === state.chosen));
	row.style.cssText = `top: ${place * ROW}px; height: ${ROW}px`;
	return row;
}

function draw() {
	const first = Math.max(0, Math.floor(table.scrollTop / ROW) - 2);
	const shown = rows().slice(first, first + Math.ceil(table.clientHeight / ROW) + 4);

	nameRoom = ((head.querySelector(".function")?.clientWidth ?? 0) - 40) / CHARACTER;
	body.replaceChildren(...shown.map((frame, i) => makeRow(frame, first + i)));
}

const scrollToTop = memo(() => [matches(), state.sort, state.reversed], () => table.scrollTop = 0);

const scrollToChosen = memo(() => [state.chosen], () => {
	const top = rows().indexOf(state.chosen) * ROW;

	if (top >= 0)
		table.scrollTop = clamp(table.scrollTop, top + ROW + head.offsetHeight - table.clientHeight, top);
});

function render() {
	const at = rows().indexOf(state.chosen);

	body.style.height = rows().length * ROW + "px";
	table.setAttribute("aria-rowcount", String(rows().length + 1));
	table.setAttribute("aria-activedescendant", at < 0 ? "" : `row-${at}`);
	columns.forEach((column, i) => {
		const ascends = ["function", "binary"].includes(column.key) !== state.reversed;

		head.children[i].setAttribute("aria-sort",
			column !== sortedBy() ? "none" : ascends ? "ascending" : "descending");
	});
	element("count").textContent = grouped(rows().length) + (matches().marked ? " matching" : "");
	scrollToTop();
	scrollToChosen();
	draw();
}

/** @param {Column} column */
function makeHeading({ key, title }) {
	const button = make("button", "", title), heading = make("span", key, button);

	button.id = `sort-${key}`;
	button.onclick = () => change({ sort: key, reversed: key === state.sort ? !state.reversed : false });
	heading.setAttribute("role", "columnheader");
	if (key === "function")
		heading.append(Object.assign(make("span", "faint"), { id: "count" }));
	return heading;
}

/** @param {number} by */
function moveBy(by) {
	if (rows().length)
		choose(rows()[clamp(rows().indexOf(state.chosen) + by, 0, rows().length - 1)]);
}

function startTable() {
	const page = () => Math.max(1, Math.floor(table.clientHeight / ROW) - 2);

	head.append(...columns.map(makeHeading));
	table.classList.toggle("compares", profile.compares);
	body.onclick = event => {
		const frame = rows()[Math.floor((event.clientY - body.getBoundingClientRect().y) / ROW)];

		if (frame === state.chosen)
			revealChosen();
		else if (frame !== undefined)
			choose(frame);
	};
	table.onscroll = draw;
	table.onkeydown = event => dispatchKey(event, event.target !== table ? {} : {
		ArrowUp: () => moveBy(-1),
		ArrowDown: () => moveBy(1),
		PageUp: () => moveBy(-page()),
		PageDown: () => moveBy(page()),
		Home: () => moveBy(-Infinity),
		End: () => moveBy(Infinity),
		Enter: revealChosen,
	});
	listen(render);
	new ResizeObserver(() => requestAnimationFrame(draw)).observe(table);
}

export { startTable };
