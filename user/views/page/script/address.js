// SPDX-License-Identifier: GPL-2.0
// Keeps the state in the page's address, for reloading, sharing and Back.
import { NONE, events, frames, hasInlines, profile, threads } from "./profile.js";
import { VIEWS, change, initial, listen, state } from "./state.js";

/** @typedef {import("./state.js").State} State */

// Browsers drop or refuse changes of address that come much faster.
const PAUSE = 350, BURST = 20;

/** Items go by a hash of their names, so that an address still holds when the page is made anew.
 * @param {{ hash: number }[]} items */
function keysOf(items) {
	/** @type {Map<number, number>} */
	const ids = new Map();
	const keys = items.map(({ hash }, id) => {
		while (ids.has(hash))
			hash++;
		ids.set(hash, id);
		return hash;
	});

	return {
		write: (/** @type {number[]} */ list) => list.map(id => keys[id]?.toString(36) ?? "").join("."),
		read: (/** @type {string | null} */ text) =>
			(text ?? "").split(".").flatMap(key => ids.get(parseInt(key, 36)) ?? []),
	};
}

const frameKeys = keysOf(frames), threadKeys = keysOf(threads), eventKeys = keysOf(events);

/** @param {Set<number>} some */
const otherThreads = some => [...threads.keys()].filter(id => !some.has(id));

/** @param {State} of @returns {Record<string, string>} */
function fieldsOf(of) {
	const fewHidden = of.hidden.size <= threads.length / 2;

	return {
		event: eventKeys.write([of.event]),
		without: fewHidden ? threadKeys.write([...of.hidden]) : "",
		threads: fewHidden ? "" : threadKeys.write(otherThreads(of.hidden)) || "-",
		time: of.range?.map(slice => slice * profile.time.step).join("-") ?? "",
		inlines: of.inlines ? "1" : "",
		view: of.view,
		of: frameKeys.write([of.pivot]),
		...Object.fromEntries(VIEWS.map(view => [view, frameKeys.write(of.zooms[view] ?? [])])),
		widths: of.widths,
		order: of.order,
		function: frameKeys.write([of.chosen]),
		box: frameKeys.write(of.selected ?? []),
		search: of.search,
		pattern: of.pattern ? "1" : "",
		sort: of.sort,
		reversed: of.reversed ? "1" : "",
	};
}

function address() {
	const usual = fieldsOf(initial);
	const fields = Object.entries(fieldsOf(state)).filter(([name, value]) => value !== usual[name]);

	return location.href.split("#")[0] + (fields.length ? "#" + new URLSearchParams(fields) : "");
}

/** @param {string | null} text */
function readRange(text) {
	const [from, to] = (text ?? "").split("-").map(time => Number(time) / profile.time.step);
	const range = [Math.floor(from), Math.min(Math.ceil(to), profile.time.slices)];

	return from < to && range[0] < range[1] ? range : null;
}

/** What makes no sense is as it was at first. @returns {State} */
function readAddress() {
	const fields = new URLSearchParams(location.hash.slice(1));
	const oneOf = (/** @type {string} */ name, /** @type {string[]} */ values) =>
		values.find(value => value === fields.get(name));
	const pivot = frameKeys.read(fields.get("of"))[0] ?? NONE, box = frameKeys.read(fields.get("box"));
	const event = eventKeys.read(fields.get("event"))[0] ?? 0;
	const shown = threadKeys.read(fields.get("threads"));

	return {
		event,
		hidden: new Set(shown.length || fields.get("threads") === "-" ?
			otherThreads(new Set(shown)) : threadKeys.read(fields.get("without"))),
		range: events[event].timed ? readRange(fields.get("time")) : null,
		inlines: hasInlines && fields.has("inlines"),
		view: oneOf("view", pivot === NONE ? VIEWS.slice(0, 2) : VIEWS) ?? initial.view,
		pivot,
		zooms: Object.fromEntries(VIEWS.map(view => [view, frameKeys.read(fields.get(view))])),
		widths: oneOf("widths", profile.compares ? ["new", "old"] : []) ?? initial.widths,
		order: oneOf("order", ["weight"]) ?? initial.order,
		chosen: frameKeys.read(fields.get("function"))[0] ?? NONE,
		selected: box.length ? box : null,
		search: fields.get("search") ?? "",
		pattern: fields.has("pattern"),
		sort: fields.get("sort") ?? initial.sort,
		reversed: fields.has("reversed"),
	};
}

let waiting = "", written = 0, timer = 0;

/** @param {"pushState" | "replaceState"} how @param {string} to */
function write(how, to) {
	try {
		history[how]("ours", "", to);
	} catch {
		// In a sandboxed frame the page works without its address.
	}
}

function flush() {
	if (waiting)
		write("replaceState", waiting);
	waiting = "";
}

/** @param {boolean} isStep */
function save(isStep) {
	if (isStep) {
		flush();
		if (address() !== location.href)
			write("pushState", address());
		return;
	}
	waiting = address();
	if (written++ < BURST)
		flush();
	clearTimeout(timer);
	timer = setTimeout(() => {
		written = 0;
		flush();
	}, PAUSE);
}

function startAddress() {
	Object.assign(state, readAddress());
	listen(save);
	addEventListener("popstate", event => {
		// Back undoes steps, and these are none. An address that was typed in has no state.
		const { search, pattern, sort, reversed } = state;

		change({ ...readAddress(), ...event.state ? { search, pattern, sort, reversed } : {} });
	});
}

export { startAddress };
