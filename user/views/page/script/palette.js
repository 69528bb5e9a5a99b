// SPDX-License-Identifier: GPL-2.0
// The colours of what is drawn on canvases, and the choice between light and dark.
import { NONE, frames } from "./profile.js";

const LIGHT = {
	// For each kind of frame, the two colours between which its shades lie.
	kinds: [[0xdfe2e7, 0xc9ced6], [0xfcd978, 0xf5a35c], [0xbcd9f9, 0x8cb3ee], [0xbce9b8, 0x88d19e]],
	neutral: 0xe6e9ed, more: 0xf4796d, less: 0x69a3f0, found: 0xe9a0fa, ground: 0xffffff,
	text: "#14181d", faint: "#5b6573", accent: 0x2563d9, area: "#f3b26b", veil: "#ffffffb0",
};
const DARK = {
	kinds: [[0x414957, 0x353c48], [0x8c6a1c, 0x9c4f22], [0x33639e, 0x2c4b86], [0x36753f, 0x24624a]],
	neutral: 0x343b46, more: 0xbd3a30, less: 0x2667c4, found: 0x9b3bb8, ground: 0x15181d,
	text: "#f4f6f9", faint: "#9aa5b4", accent: 0x79aaff, area: "#a8692c", veil: "#15181db0",
};

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let flipped = false;

const palette = () => prefersDark.matches !== flipped ? DARK : LIGHT;

/** @param {number} from @param {number} to @param {number} share */
function blend(from, to, share) {
	const channel = (/** @type {number} */ shift) => {
		const a = from >> shift & 255, b = to >> shift & 255;

		return a + (b - a) * share << shift;
	};

	return channel(16) | channel(8) | channel(0);
}

/** @param {number} colour */
const css = colour => "#" + colour.toString(16).padStart(6, "0");

/** @param {number} kind @param {number} shade  from 0 to 1 */
const kindColour = (kind, shade = 0.5) =>
	blend(palette().kinds[kind][0], palette().kinds[kind][1], shade);

/** @param {number} frame */
const frameColour = frame => frame === NONE ? palette().neutral :
	kindColour(frames[frame].kind, (frames[frame].hash >>> 8) % 32 / 32);

/** Returns the function that flips it. @param {() => void} redraw */
function startTheme(redraw) {
	const mark = () => document.documentElement.dataset.theme = palette() === DARK ? "dark" : "light";
	const flip = (to = !flipped) => {
		flipped = to;
		mark();
		redraw();
	};

	mark();
	prefersDark.onchange = () => flip(false);
	return flip;
}

export { blend, css, frameColour, kindColour, palette, startTheme };
