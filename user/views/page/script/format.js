// SPDX-License-Identifier: GPL-2.0
// Numbers as text.

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
const GROUPED = new Intl.NumberFormat("en");

/** @param {number} nanoseconds @returns {[number, string]} */
const timeUnit = nanoseconds => TIME_UNITS.find(([least]) => nanoseconds >= least) ?? [1, "ns"];

/** @param {number} number */
const grouped = number => GROUPED.format(Math.round(number));

/** @param {number} count @param {string} one @param {string} many */
const counted = (count, one, many = one + "s") => `${grouped(count)} ${count === 1 ? one : many}`;

/** @param {number} nanoseconds */
function duration(nanoseconds) {
	const [size, unit] = timeUnit(nanoseconds);

	return `${(nanoseconds / size).toFixed(size > 1 ? 3 : 0)} ${unit}`;
}

/** A round time, without trailing zeros, in the unit that suits `scale`.
 * @param {number} nanoseconds @param {number} scale */
function roundTime(nanoseconds, scale = nanoseconds) {
	const [size, unit] = timeUnit(scale);

	return `${Number((nanoseconds / size).toFixed(6))} ${unit}`;
}

/** @param {number} part @param {number} whole */
const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(2) + "%";

/** @param {number} change @param {(size: number) => string} text */
const signed = (change, text) => (change < 0 ? "−" : change ? "+" : "") + text(Math.abs(change));

export { counted, duration, grouped, percent, roundTime, signed };
