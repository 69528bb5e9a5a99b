// SPDX-License-Identifier: GPL-2.0
// What flame.c has put into the page.
import { element } from "./dom.js";

/**
 * @typedef {{ name: string, unit: string | null, timed: boolean, samples: number[] }} EventInfo
 * @typedef {object} Description
 * @property {string} title
 * @property {boolean} compares
 * @property {boolean} inverted
 * @property {boolean} incomplete
 * @property {string[]} notices
 * @property {{ start: string, step: number, slices: number, coarsened: boolean }} time
 * @property {EventInfo[]} events
 * @property {[string, number, number][]} threads
 * @property {[string, string, number][]} frames
 * @typedef {ReturnType<typeof readTrack>} Track  one event of one recording
 */

const NEW = 0, OLD = 1, ROOT = 0, NONE = -1;
// As enum fold_kind.
const KINDS = ["task", "user", "kernel", "inlined"], TASK = 0, INLINED = 3;

/** @type {Description} */
const profile = JSON.parse(element("description").textContent ?? "");
const numbers = element("numbers").textContent ?? "";
let at = 0;

function readNumber() {
	let value = 0, unit = 1, code;

	for (; (code = numbers.charCodeAt(at++) - 63) >= 32; unit *= 32)
		value += (code - 32) * unit;
	return value + code * unit;
}

function readStacks() {
	const leaf = new Int32Array(readNumber()), count = readNumber();
	const frame = new Int32Array(count).fill(NONE), parent = new Int32Array(count), path = [ROOT];

	for (let stack = 0, node = ROOT; stack < leaf.length; stack++) {
		let depth = readNumber();

		for (let left = readNumber(); left; left--) {
			frame[++node] = readNumber();
			parent[node] = path[depth];
			path[++depth] = node;
		}
		leaf[stack] = path[depth];
	}
	return { count, frame, parent, leaf };
}

function readTrack() {
	const count = readNumber(), divisor = readNumber();
	const stack = new Int32Array(count), thread = new Int32Array(count);
	const first = new Uint16Array(count), slices = new Uint16Array(count);
	const weight = new Float64Array(count);

	for (let i = 0, last = 0; i < count; i++) {
		stack[i] = last += readNumber();
		thread[i] = readNumber();
		first[i] = readNumber();
		slices[i] = readNumber();
		weight[i] = readNumber() * divisor;
	}
	return { count, stack, thread, first, slices, weight };
}

/** @param {string} text */
function hashOf(text) {
	let hash = 0x811c9dc5;

	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return hash >>> 0;
}

const sides = profile.compares ? [NEW, OLD] : [NEW];
const stacks = readStacks();
const frames = profile.frames.map(([name, binary, kind]) =>
	({ name, binary, kind, hash: hashOf(`${kind}${binary}\0${name}`) }));
const threads = profile.threads.map(([name, pid, tid]) =>
	({ name, pid, tid, hash: hashOf(`${tid}\0${name}`) }));
const everyEvent = profile.events.map(event =>
	({ ...event, hash: hashOf(event.name), tracks: [readTrack(), readTrack()] }));
// What only one of two recordings has cannot be compared.
const events = everyEvent.filter((event, i) => !i || sides.every(side => event.samples[side]));
const unpairedEvents = everyEvent.filter(event => !events.includes(event));
const hasInlines = frames.some(frame => frame.kind === INLINED);

/** @param {number} frame */
const isInlined = frame => frame !== NONE && frames[frame].kind === INLINED;
/** @param {number} frame */
const nameOf = frame => frame === NONE ? "all" : frames[frame].name;

export {
	INLINED, KINDS, NEW, NONE, OLD, ROOT, TASK,
	events, frames, hasInlines, isInlined, nameOf, profile, sides, stacks, threads, unpairedEvents,
};
