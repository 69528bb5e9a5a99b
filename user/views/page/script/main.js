// SPDX-License-Identifier: GPL-2.0
// Puts the parts of the page together.
import { startAddress } from "./address.js";
import { startCalls } from "./calls.js";
import { controlKeys, startControls } from "./controls.js";
import { clamp, dispatchKey, element } from "./dom.js";
import { graphKeys, startGraph } from "./graph.js";
import { focus, resetZoom } from "./model.js";
import { startTheme } from "./palette.js";
import { NONE } from "./profile.js";
import { change } from "./state.js";
import { startStrip } from "./strip.js";
import { startTable } from "./table.js";
import { startThreads } from "./threads.js";

const DIVIDER_STRIDE = 40;

const showHelp = () => /** @type {HTMLDialogElement} */ (element("help-dialog")).showModal();

/** @param {KeyboardEvent} event */
function onKey(event) {
	const target = /** @type {HTMLElement} */ (event.target);

	if (target.closest("input, select, dialog"))
		return;
	// On a button, Enter is the button's.
	const { Enter, ...moves } = graphKeys;

	dispatchKey(event, {
		...controlKeys,
		...target.closest("#lower, #time") ? {} : moves,
		...target === document.body ? { Enter } : {},
		t: () => element("table").focus(),
		g: () => element("view").focus(),
		"?": showHelp,
		Escape: () => focus().parent ? resetZoom() : change({ chosen: NONE, selected: null }),
	});
	if (event.defaultPrevented && Object.hasOwn(moves, event.key))
		element("view").focus({ preventScroll: true });
}

function startDivider() {
	const divider = element("divider"), lower = element("lower");
	const resize = (/** @type {number} */ height) =>
		lower.style.setProperty("--height", 100 * clamp(height / innerHeight, 0, 0.7) + "vh");

	divider.onpointerdown = event => divider.setPointerCapture(event.pointerId);
	divider.onpointermove = event => {
		if (divider.hasPointerCapture(event.pointerId))
			resize(innerHeight - event.clientY);
	};
	divider.onkeydown = event => dispatchKey(event, {
		ArrowUp: () => resize(lower.offsetHeight + DIVIDER_STRIDE),
		ArrowDown: () => resize(lower.offsetHeight - DIVIDER_STRIDE),
	});
}

function startDialogs() {
	element("help").onclick = showHelp;
	for (const dialog of document.querySelectorAll("dialog")) {
		dialog.onclick = ({ target }) => {
			if (target === dialog || /** @type {Element} */ (target).matches(".close"))
				dialog.close();
		};
	}
}

const flipTheme = startTheme(() => change({}));

element("theme").onclick = () => flipTheme();
document.onkeydown = onKey;
startAddress();
// The graph takes the height that the first three leave.
startControls();
startThreads();
startStrip();
startGraph();
startTable();
startCalls();
startDivider();
startDialogs();
change({});
