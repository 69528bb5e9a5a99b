// SPDX-License-Identifier: GPL-2.0
// The one tooltip, which stays inside the window.
import { clamp, element } from "./dom.js";

const MARGIN = 6, GAP = 16;

/** @param {{ clientX: number, clientY: number }} pointer @param {HTMLElement[]} lines */
function showTooltip({ clientX, clientY }, lines) {
	const tip = element("tooltip"), { clientWidth, clientHeight } = document.documentElement;

	tip.replaceChildren(...lines);
	tip.hidden = false;
	const x = clamp(clientX + GAP, MARGIN, clientWidth - tip.offsetWidth - MARGIN);
	const fitsBelow = clientY + GAP + tip.offsetHeight + MARGIN < clientHeight;
	const y = fitsBelow ? clientY + GAP : Math.max(MARGIN, clientY - tip.offsetHeight - GAP);

	tip.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
}

function hideTooltip() {
	element("tooltip").hidden = true;
}

export { hideTooltip, showTooltip };
