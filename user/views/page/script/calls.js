// SPDX-License-Identifier: GPL-2.0
// The chosen function, with its callers and callees.
import { bare, changeIn, fate, nameCell, origin, trend, weighed } from "./describe.js";
import { element, make, withBar } from "./dom.js";
import { grouped, percent, signed } from "./format.js";
import { choose, weights } from "./model.js";
import { brief } from "./names.js";
import { palette } from "./palette.js";
import { NEW, NONE, OLD, nameOf, profile } from "./profile.js";
import { listen, memo, state } from "./state.js";
import { callsOf, pairAt } from "./weights.js";

const AT_ONCE = 50, ROOM = 48;

/** @param {number[]} weight */
const sizeOf = weight => weight[NEW] + weight[OLD];

/** @param {number[]} weight @param {HTMLElement} name @param {() => void} [action] */
function makeCall(weight, name, action) {
	const figure = profile.compares ?
		make("span", trend(changeIn(weight)), signed(changeIn(weight), bare)) :
		make("span", "", make("span", "faint", bare(weight[NEW])),
			make("span", "share", percent(weight[NEW], weights().all[NEW])));
	const row = make(action ? "button" : "div", "call",
		withBar(figure, sizeOf(weight) / sizeOf(pairAt(weights().frameTotal, state.chosen))), name);

	figure.title = weighed(weight);
	row.onclick = action ?? null;
	return row;
}

/** @param {number} frame */
function goTo(frame) {
	choose(frame, true);
	element("calls").focus({ preventScroll: true });
}

/** What does not show yet has one row, so that the list still adds up.
 * @param {HTMLElement} list @param {[number, number[]][]} calls */
function append(list, calls) {
	const rest = calls.slice(AT_ONCE);

	list.append(...calls.slice(0, AT_ONCE).map(([frame, weight]) => frame === NONE ?
		makeCall(weight, make("span", "name faint", "no recorded caller")) :
		makeCall(weight, nameCell(frame, fate(weight), ROOM), () => goTo(frame))));
	if (!rest.length)
		return;
	const sum = [NEW, OLD].map(side => rest.reduce((so, [, weight]) => so + weight[side], 0));
	const more = makeCall(sum, make("span", "name faint", `${grouped(rest.length)} more…`), () => {
		more.remove();
		append(list, rest);
	});

	list.append(more);
}

/** @param {string} id @param {Map<number, number[]>} calls @param {HTMLElement[]} first */
function showList(id, calls, ...first) {
	const rank = profile.compares ? (/** @type {number[]} */ weight) => Math.abs(changeIn(weight)) : sizeOf;

	element(id).replaceChildren(...first);
	append(element(id), [...calls].sort(([, a], [, b]) => rank(b) - rank(a)));
}

const render = memo(() => [weights(), state.chosen, palette()], () => {
	const { chosen } = state;

	element("nothing-chosen").hidden = chosen !== NONE;
	element("chosen").hidden = chosen === NONE;
	if (chosen === NONE)
		return;
	const { callers, callees, recurses } = callsOf(weights(), chosen);
	const own = pairAt(weights().frameOwn, chosen);

	element("chosen-name").textContent = brief(nameOf(chosen));
	element("chosen-whole").textContent = brief(nameOf(chosen)) === nameOf(chosen) ? "" : nameOf(chosen);
	element("chosen-origin").textContent = origin(chosen);
	element("chosen-total").textContent = weighed(pairAt(weights().frameTotal, chosen));
	element("chosen-own").textContent = weighed(own);
	element("recursion").hidden = !recurses;
	showList("callers", callers);
	showList("callees", callees, ...sizeOf(own) ? [makeCall(own, make("span", "name faint", "its own code"))] : []);
	element("calls").scrollTop = 0;
});

const startCalls = () => listen(render);

export { startCalls };
