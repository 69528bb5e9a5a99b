// SPDX-License-Identifier: GPL-2.0
// Finding and making elements. Strings only ever become text nodes.

/** @param {string} id */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const input = id => /** @type {HTMLInputElement} */ (element(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} classes @param {(Node | string)[]} children
 */
function make(tag, classes, ...children) {
	const made = document.createElement(tag);

	if (classes)
		made.className = classes;
	made.append(...children);
	return made;
}

/** Draws a share, from 0 to 1, behind an element's text.
 * @param {HTMLElement} cell @param {number} share */
function withBar(cell, share) {
	cell.classList.add("bar");
	cell.style.setProperty("--share", `${100 * Math.min(1, Math.abs(share) || 0)}%`);
	return cell;
}

/** Clears a canvas, and gives a pen that counts in CSS pixels.
 * @param {HTMLElement} target @param {number} width @param {number} height */
function penFor(target, width, height) {
	const canvas = /** @type {HTMLCanvasElement} */ (target);
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	pen.scale(devicePixelRatio, devicePixelRatio);
	return pen;
}

/** Runs the action that a key is named for, unless the key may be the browser's.
 * @param {KeyboardEvent} event @param {Record<string, () => unknown>} actions */
function dispatchKey(event, actions) {
	if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
		return;
	event.preventDefault();
	event.stopPropagation();
	actions[event.key]();
}

/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export { clamp, dispatchKey, element, input, make, penFor, withBar };
