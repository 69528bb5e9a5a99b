// SPDX-License-Identifier: GPL-2.0
// The strip of time: the weight in each slice, and the choice of a range.
import { amount, swatch } from "./describe.js";
import { clamp, dispatchKey, element, make, penFor } from "./dom.js";
import { roundTime } from "./format.js";
import { matchedNodes, tree } from "./model.js";
import { brief } from "./names.js";
import { css, palette } from "./palette.js";
import { NEW, NONE, OLD, events, nameOf, profile, sides } from "./profile.js";
import { markOne } from "./search.js";
import { change, listen, memo, state, step } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { nodesWithin } from "./tree.js";
import { overTime } from "./weights.js";

const AXIS = 15, TICK_GAP = 90, GRIP = 6, LEAST_DRAG = 3;
const { slices, step: sliceLength } = profile.time;
const canvas = element("strip");

const all = memo(() => [state.event, state.hidden], () => sides.map(side => overTime(tree(), state, side)));

/** The part that has the matches, or else the chosen function. */
const marked = memo(() => [all(), tree(), matchedNodes() ?? state.chosen], () => {
	const nodes = matchedNodes() ?? (state.chosen !== NONE && nodesWithin(tree(), markOne(state.chosen)));

	return nodes ? overTime(tree(), state, NEW, nodes) : null;
});

/** @type {{ anchor: number, x: number, range: number[] | null } | null} */
let drag = null;

const markColour = () => matchedNodes() ? palette().found : palette().accent;
const shownRange = () => drag?.range ?? state.range;
/** @param {number} slice */
const timeAt = slice => roundTime(slice * sliceLength, slices * sliceLength);
/** @param {number} slice */
const xOf = slice => slice / slices * canvas.clientWidth;
/** In slices, with a fraction. @param {PointerEvent} event */
const placeOf = event =>
	clamp((event.clientX - canvas.getBoundingClientRect().x) / canvas.clientWidth, 0, 1) * slices;

/** @param {CanvasRenderingContext2D} pen @param {Float64Array} sums @param {number} pixels */
function trace(pen, sums, pixels) {
	const floor = canvas.clientHeight - AXIS;

	pen.beginPath();
	pen.moveTo(0, floor);
	sums.forEach((sum, slice) => {
		const y = floor - (sum > 0.01 ? Math.max(1, sum * pixels) : 0);

		pen.lineTo(xOf(slice), y);
		pen.lineTo(xOf(slice + 1), y);
	});
	pen.lineTo(xOf(slices), floor);
}

/** @param {CanvasRenderingContext2D} pen */
function drawAxis(pen) {
	const least = Math.max(1, TICK_GAP / xOf(1)) * sliceLength, power = 10 ** Math.floor(Math.log10(least));
	const gap = ([1, 2, 5].find(factor => factor * power >= least) ?? 10) * power / sliceLength;

	pen.font = "10px system-ui, sans-serif";
	pen.fillStyle = palette().faint;
	for (let slice = 0; xOf(slice) < canvas.clientWidth - TICK_GAP / 2; slice += gap) {
		pen.fillRect(xOf(slice), canvas.clientHeight - AXIS, 1, 5);
		pen.fillText(timeAt(slice), xOf(slice) + 4, canvas.clientHeight - 3);
	}
}

function draw() {
	const { clientWidth: width, clientHeight: height } = canvas, floor = height - AXIS;
	const pen = penFor(canvas, width, height), part = marked(), range = shownRange();
	const pixels = (floor - 3) / Math.max(1, ...all().flatMap(sums => [...sums]));

	pen.fillStyle = palette().area;
	trace(pen, all()[NEW], pixels);
	pen.fill();
	if (part) {
		pen.fillStyle = css(markColour());
		trace(pen, part, pixels);
		pen.fill();
	}
	if (profile.compares) {
		pen.strokeStyle = palette().faint;
		trace(pen, all()[OLD], pixels);
		pen.stroke();
	}
	if (range) {
		const [left, right] = range.map(xOf);

		pen.fillStyle = palette().veil;
		pen.fillRect(0, 0, left, floor);
		pen.fillRect(right, 0, width - right, floor);
		pen.strokeStyle = css(palette().accent);
		pen.lineWidth = 2;
		pen.strokeRect(left + 1, 1, Math.max(0, right - left - 2), floor - 1);
	}
	drawAxis(pen);
}

/** As the commands take it, with both ends included. @param {number[]} range */
function timeOption(range) {
	const ends = range.map((slice, isEnd) => {
		const time = BigInt(profile.time.start) + BigInt(slice) * BigInt(sliceLength) - BigInt(isEnd);
		const digits = String(time).padStart(10, "0");

		return `${digits.slice(0, -9)}.${digits.slice(-9)}`.replace(/0{1,8}$/, "");
	});

	return `--time ${ends.join()}`;
}

function render() {
	const range = shownRange(), steps = `steps of ${roundTime(sliceLength)}`;

	element("time").hidden = !events[state.event].timed || slices < 2;
	if (!canvas.clientWidth)
		return;
	element("range").textContent = range ? `${timeAt(range[0])} to ${timeAt(range[1])}` :
		`Drag to choose a range, in ${steps}${profile.compares ? ". The line is the old recording" : ""}`;
	element("time-option").textContent = range && !profile.compares ? timeOption(range) : "";
	element("strip-key").replaceChildren(...marked() ?
		[swatch(markColour()), matchedNodes() ? "matches" : brief(nameOf(state.chosen), 40)] : []);
	element("all-time").hidden = !range;
	draw();
}

/** @param {PointerEvent} event */
function startDrag(event) {
	if (event.button)
		return;
	const place = placeOf(event);
	const edge = state.range?.findIndex(slice => Math.abs(xOf(slice) - xOf(place)) <= GRIP) ?? -1;

	drag = { anchor: state.range?.[1 - edge] ?? place, x: event.clientX, range: null };
	canvas.setPointerCapture(event.pointerId);
	hideTooltip();
}

/** @param {PointerEvent} event */
function move(event) {
	const place = placeOf(event), slice = Math.min(Math.floor(place), slices - 1);

	if (drag && (drag.range || Math.abs(event.clientX - drag.x) >= LEAST_DRAG)) {
		const from = Math.min(Math.round(Math.min(drag.anchor, place)), slices - 1);

		drag.range = [from, Math.max(from + 1, Math.round(Math.max(drag.anchor, place)))];
		render();
	} else if (!drag && event.pointerType === "mouse") {
		showTooltip(event, [make("div", "faint", `${timeAt(slice)} to ${timeAt(slice + 1)}`),
			make("div", "", all().map(sums => amount(Math.abs(sums[slice]))).reverse().join(" → "))]);
	}
}

/** A click without a drag chooses all the time again. @param {PointerEvent} event */
function endDrag(event) {
	if (!drag)
		return;
	const { range } = drag;

	drag = null;
	if (event.type === "pointerup")
		step({ range });
	else
		render();
}

/** Arrows move the range, or with Shift its end. @param {number} by @param {boolean} stretches */
function nudge(by, stretches) {
	const stride = Math.ceil(slices / 50), [from, to] = state.range ?? [0, 0];
	const shift = clamp(by * stride, -from, slices - to);

	if (!state.range)
		step({ range: [0, stride] });
	else
		change({ range: stretches ? [from, clamp(to + by * stride, from + 1, slices)] : [from + shift, to + shift] });
}

function startStrip() {
	canvas.onpointerdown = startDrag;
	canvas.onpointermove = move;
	canvas.onpointerup = canvas.onpointercancel = endDrag;
	canvas.onpointerleave = hideTooltip;
	canvas.onkeydown = event => dispatchKey(event, {
		ArrowLeft: () => nudge(-1, event.shiftKey),
		ArrowRight: () => nudge(1, event.shiftKey),
		Escape: () => step({ range: null }),
	});
	element("all-time").onclick = () => step({ range: null });
	listen(render);
	new ResizeObserver(() => requestAnimationFrame(render)).observe(canvas);
}

export { startStrip };
