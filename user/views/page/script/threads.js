// SPDX-License-Identifier: GPL-2.0
// The dialog in which threads are chosen.
import { bare } from "./describe.js";
import { element, input, make, withBar } from "./dom.js";
import { counted, grouped } from "./format.js";
import { weights } from "./model.js";
import { threads } from "./profile.js";
import { listen, state, step } from "./state.js";

const MOST_ROWS = 200;
const dialog = /** @type {HTMLDialogElement} */ (element("thread-dialog"));

/** @param {number} id */
const idsOf = id => threads[id].tid < 0 ? "" : `${threads[id].pid}/${threads[id].tid}`;
/** @param {number} id */
const sizeOf = id => weights().byThread.reduce((sum, side) => sum + side[id], 0);

/** A thread has a row for each name that it has had. @param {number[]} ids */
const countOf = ids => new Set(ids.map(id => idsOf(id) || id)).size;

function listed() {
	const wanted = input("thread-filter").value.toLowerCase();

	return [...threads.keys()].filter(id => `${threads[id].name} ${idsOf(id)}`.toLowerCase().includes(wanted));
}

/** @param {number[]} ids */
function showOnly(ids) {
	const hidden = new Set(threads.keys());

	ids.forEach(id => hidden.delete(id));
	step({ hidden });
}

/** @param {number} id @param {number} largest */
function makeRow(id, largest) {
	const box = make("input", ""), only = make("button", "", "Only");
	const weight = weights().byThread.map(side => bare(side[id])).reverse().join(" → ");

	box.type = "checkbox";
	box.value = String(id);
	box.onchange = () => {
		const hidden = new Set(state.hidden);

		hidden[box.checked ? "delete" : "add"](id);
		step({ hidden });
	};
	only.onclick = () => showOnly([id]);
	return make("div", "thread",
		make("label", "", box, make("span", "code", threads[id].name), make("span", "faint", idsOf(id))),
		withBar(make("span", "", weight), sizeOf(id) / largest), only);
}

function render() {
	const all = [...threads.keys()], whole = counted(countOf(all), "thread");

	element("threads").textContent = state.hidden.size ?
		`${grouped(countOf(all.filter(id => !state.hidden.has(id))))} of ${whole}` : whole;
	element("threads").classList.toggle("active", state.hidden.size > 0);
	for (const box of element("thread-list").querySelectorAll("input"))
		box.checked = !state.hidden.has(Number(box.value));
}

function fill() {
	const ids = listed().sort((a, b) => sizeOf(b) - sizeOf(a)), left = ids.length - MOST_ROWS;

	element("thread-list").replaceChildren(...ids.slice(0, MOST_ROWS).map(id => makeRow(id, sizeOf(ids[0]))),
		left > 0 ? make("p", "faint", `${grouped(left)} lighter ones are not listed; find them by name`) : "");
	input("listed-threads").disabled = !input("thread-filter").value;
	render();
}

function startThreads() {
	element("threads").hidden = threads.length < 2;
	element("threads").onclick = () => {
		fill();
		dialog.showModal();
	};
	element("thread-filter").oninput = fill;
	element("all-threads").onclick = () => showOnly([...threads.keys()]);
	element("no-threads").onclick = () => showOnly([]);
	element("listed-threads").onclick = () => showOnly(listed());
	listen(render);
}

export { startThreads };
