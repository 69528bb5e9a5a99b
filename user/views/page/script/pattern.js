// SPDX-License-Identifier: GPL-2.0
// Regular expressions that cannot freeze the page. The browser's own engine backtracks, so it only
// checks the syntax and tests single characters. Names run through an automaton that is built as
// they need it, in time that is linear in their length.

const MOST_STEPS = 4000, MOST_WORK = 3e6, LONGEST = 1000;
const ATOM = /\[(?:\\.|[^\]\\])*\]|\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|c[a-z]|.)|[^]/iy;
const REPEAT = /(?:([*+?])|\{(\d+)(,?)(\d*)\})\??/y;
const TOO_COSTLY = "This pattern would take too long; try a simpler one";

/**
 * A step takes one character that passes its test. Without a test it takes none, and may be an anchor.
 * @typedef {{ id: number, next: Step[], test?: RegExp, anchor?: string }} Step
 * @typedef {(next: Step) => Step} Part  makes its steps in front of others
 * @typedef {{ steps: Step[], moves: (Place | undefined)[], done: boolean, ends: boolean }} Place
 */

class Parser {
	/** @param {string} text */
	constructor(text) {
		this.text = text;
		this.at = 0;
		this.steps = 0;
	}

	/** @param {Step[]} next @param {Partial<Step>} rest @returns {Step} */
	step(next, rest = {}) {
		if (this.steps === MOST_STEPS)
			throw new Error(TOO_COSTLY);
		return { id: this.steps++, next, ...rest };
	}

	/** @param {RegExp} token */
	take(token) {
		token.lastIndex = this.at;
		const found = token.exec(this.text);

		this.at += found?.[0].length ?? 0;
		return found;
	}

	/** @returns {Part} */
	choice() {
		const branches = [this.sequence()];

		while (this.take(/\|/y))
			branches.push(this.sequence());
		return next => this.step(branches.map(branch => branch(next)));
	}

	/** @returns {Part} */
	sequence() {
		/** @type {Part[]} */
		const parts = [];

		while (this.at < this.text.length && !"|)".includes(this.text[this.at]))
			parts.push(this.repeated(this.atom()));
		return next => parts.reduceRight((after, part) => part(after), next);
	}

	/** @returns {Part} */
	atom() {
		if (this.take(/\(\?<?[=!]|\\[1-9bBk]/y))
			throw new Error("Patterns here have no look-around, \\b or back-references");
		if (this.take(/\((?:\?:|\?<\w+>)?/y)) {
			const group = this.choice();

			this.at++;
			return group;
		}
		const atom = this.take(ATOM)?.[0] ?? "";

		if (atom === "^" || atom === "$")
			return next => this.step([next], { anchor: atom });
		const test = new RegExp(atom, "is");

		return next => this.step([next], { test });
	}

	/** @param {Part} part @returns {Part} */
	repeated(part) {
		const found = this.take(REPEAT);

		if (!found)
			return part;
		const [, sign, from, comma, to] = found;
		const least = Number(sign ? sign === "+" : from);
		const most = sign === "?" ? 1 : sign || (comma && !to) ? Infinity : Number(to || from);

		return next => {
			let first = next;

			if (most === Infinity) {
				first = this.step([next]);
				first.next.push(part(first));
			}
			for (let i = least; most < Infinity && i < most; i++)
				first = this.step([part(first), next]);
			for (let i = 0; i < least; i++)
				first = part(first);
			return first;
		};
	}
}

/** Gives a test for names. Both throw an Error whose message is for the user. @param {string} text */
function compilePattern(text) {
	if (text.length > LONGEST)
		throw new Error(TOO_COSTLY);
	try {
		new RegExp(text);
	} catch (error) {
		throw new Error(`Not a pattern: ${String(error).split(": ").pop()?.toLowerCase()}`);
	}
	const parser = new Parser(text), goal = parser.step([]), start = parser.choice()(goal);
	/** @type {Map<string, Place>} */
	const places = new Map();
	let work = 0;

	/** @param {Step[]} from @param {string} anchors  those that hold */
	function reach(from, anchors) {
		const steps = new Set(from);

		for (const step of steps) {
			if (!step.test && (!step.anchor || anchors.includes(step.anchor)))
				step.next.forEach(next => steps.add(next));
		}
		work += steps.size + 10;
		if (work > MOST_WORK)
			throw new Error(TOO_COSTLY);
		return [...steps];
	}

	/** @param {Step[]} from @param {string} anchors */
	function placeAt(from, anchors) {
		const steps = reach([start, ...from], anchors);
		const key = anchors + steps.map(step => step.id).sort((a, b) => a - b).join();
		const place = places.get(key) ?? {
			steps, moves: [], done: steps.includes(goal),
			ends: reach(steps, anchors + "$").includes(goal),
		};

		places.set(key, place);
		return place;
	}

	/** @param {Place} place @param {string} character */
	const move = (place, character) =>
		placeAt(place.steps.filter(step => step.test?.test(character)).map(step => step.next[0]), "");
	const first = placeAt([], "^");

	return (/** @type {string} */ name) => {
		let place = first;

		for (let at = 0; at < name.length && !place.done; at++)
			place = place.moves[name.charCodeAt(at)] ??= move(place, name[at]);
		return place.ends;
	};
}

export { compilePattern };
