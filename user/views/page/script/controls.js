// SPDX-License-Identifier: GPL-2.0
// The heading, the notices, and the controls above the graph.
import { amount, changeIn, weighed } from "./describe.js";
import { dispatchKey, element, input, make } from "./dom.js";
import { counted, percent, roundTime, signed } from "./format.js";
import { isPivoted, matchedBoxes, matchedNodes, matches, selected, weights } from "./model.js";
import { showInlines, showView, stepThroughMatches } from "./model.js";
import { brief } from "./names.js";
import { NEW, NONE, OLD, events, hasInlines, isInlined, nameOf, profile } from "./profile.js";
import { unpairedEvents } from "./profile.js";
import { VIEWS, change, listen, state, step } from "./state.js";
import { weightOf } from "./weights.js";

// Finding the matching boxes can take a moment, so it waits until they are stepped through.
let isStepping = false;

/** @param {string} id @param {boolean} isPressed */
const press = (id, isPressed) => element(id).setAttribute("aria-pressed", String(isPressed));

function showNotices() {
	const lines = [...profile.notices,
		...unpairedEvents.map(({ name }) => `${name} is left out, as only one recording has it`),
		...profile.time.coarsened ?
			[`to keep the page small, time has steps of ${roundTime(profile.time.step)}; --time gives finer ones`] : []];

	element("notices").hidden = !lines.length && !profile.incomplete;
	element("notices").classList.toggle("incomplete", profile.incomplete);
	element("notice").replaceChildren(make("b", "", profile.incomplete ? "Incomplete recording: " : "Note: "),
		lines[0] ?? "", lines.length > 1 ? ` (and ${lines.length - 1} more)` : "");
	element("notice-list").replaceChildren(...lines.map(line => make("li", "", line)));
}

function summary() {
	const { all } = weights(), { samples, unit } = events[state.event];

	if (profile.compares) {
		return weighed(all).replace(/\)$/,
			all[OLD] ? `, ${signed(changeIn(all), size => percent(size, all[OLD]))})` : ")");
	}
	if (state.range || state.hidden.size)
		return `${amount(all[NEW])} chosen`;
	return amount(all[NEW]) + (unit === "samples" ? "" : ` in ${counted(samples[NEW], "sample")}`);
}

function caption() {
	const name = brief(nameOf(state.pivot), 40);

	return {
		inverted: "The top row is what functions take on their own, without their callees. " +
			"For all of one's total, choose it and then Callers.",
		callers: `All the calls that lead to ${name}, adding up to its total.`,
		callees: `All that ${name} calls, from wherever it is called.`,
	}[state.view] ?? "";
}

function matchText() {
	const nodes = matchedNodes(), { marked, problem } = matches();

	if (!nodes || !marked)
		return problem;
	const weight = weightOf(weights(), nodes);
	const isFolded = !state.inlines && marked.some((is, frame) => is && isInlined(frame));

	if (weight.some(Boolean))
		return `Matched: ${weighed(weight)}${isFolded ? ", more in inlined frames" : ""}`;
	if (isFolded)
		return "Only inlined frames match; switch them on";
	if (marked.includes(1))
		return "No match in the chosen samples";
	return !state.pattern && /[|^$\\]|\.[*+]/.test(state.search) ?
		"No match as text; press .* for a pattern" : "No match";
}

function matchPlace() {
	if (!isStepping || !matches().marked)
		return "";
	const { found, isPartial } = matchedBoxes(), at = found.findIndex(box => box === selected());

	return at < 0 ? "" : `${at + 1} of ${isPartial ? "the widest " : ""}${found.length}`;
}

function render() {
	element("summary").textContent = summary();
	element("caption").textContent = caption();
	element("matched").textContent = matchText();
	element("match-place").textContent = matchPlace();
	element("finder").classList.toggle("invalid", !!matches().problem);
	input("previous").disabled = input("next").disabled = !matches().marked?.includes(1);
	if (input("search").value !== state.search)
		input("search").value = state.search;
	input("search").placeholder = state.pattern ? "Search by pattern" : "Search";
	input("event").value = String(state.event);
	input("widths").value = state.widths;
	press("pattern", state.pattern);
	press("inlines", state.inlines);
	press("order", state.order === "weight");
	for (const view of VIEWS) {
		press(`view-${view}`, view === state.view);
		input(`view-${view}`).disabled = isPivoted(view) && state.chosen === NONE && view !== state.view;
	}
}

/** @param {number} by */
function nextMatch(by) {
	isStepping = true;
	stepThroughMatches(by);
}

const toggleInlines = () => hasInlines && showInlines(!state.inlines);
const toggleOrder = () => change({ order: state.order === "name" ? "weight" : "name" });
/** @param {string} view */
const toggleView = view => showView(state.view === view ? "flame" : view);

const controlKeys = {
	"/": () => input("search").select(),
	n: () => nextMatch(1),
	N: () => nextMatch(-1),
	i: () => toggleView("inverted"),
	c: () => toggleView("callers"),
	e: () => toggleView("callees"),
	f: toggleInlines,
	o: toggleOrder,
};

function startSearch() {
	const search = input("search");

	search.oninput = () => {
		isStepping = false;
		change({ search: search.value });
	};
	search.onkeydown = event => dispatchKey(event, event.isComposing ? {} : {
		Enter: () => nextMatch(event.shiftKey ? -1 : 1),
		Escape: () => element("view").focus({ preventScroll: true }),
	});
	element("pattern").onclick = () => change({ pattern: !state.pattern });
	element("previous").onclick = () => nextMatch(-1);
	element("next").onclick = () => nextMatch(1);
}

function startControls() {
	document.title = element("title").textContent = profile.title;
	showNotices();
	element("event").append(...events.map(({ name }, id) => new Option(name, String(id))));
	element("event").hidden = events.length < 2;
	element("event").onchange = () => {
		const event = Number(input("event").value);

		step({ event, range: events[event].timed ? state.range : null });
	};
	element("widths").hidden = !profile.compares;
	element("widths").onchange = () => step({ widths: input("widths").value });
	element("inlines").hidden = !hasInlines;
	element("inlines").onclick = toggleInlines;
	element("order").onclick = toggleOrder;
	for (const view of VIEWS)
		element(`view-${view}`).onclick = () => showView(view);
	startSearch();
	listen(render);
}

export { controlKeys, startControls };
