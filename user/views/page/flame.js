// SPDX-License-Identifier: GPL-2.0
// The flame graph page. The call tree lives in flat arrays; objects are made only for the boxes
// that are wide enough to see, so the cost of a redraw does not grow with the recording.
"use strict";

const ROW = 18, NARROWEST_BOX = 0.4, NARROWEST_LABEL = 24, CHARACTER = 7.25;
const NEW = 0, OLD = 1, ROOT = 0, NO_FRAME = -1;
const UNCHANGED = 0xeceef1, MORE = 0xf0594c, LESS = 0x4f8fe6, FOUND = 0xe879f9;
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];

const element = id => document.getElementById(id);
const profile = JSON.parse(element("description").textContent);
const functions = profile.frames.map(
	([name, binary, kind, colour]) => ({ name, binary, kind, colour }));
const sides = profile.compares ? [NEW, OLD] : [NEW];
const tree = readTree(element("stacks").textContent);
const state = {
	inverted: profile.inverted, side: NEW, focus: null, found: null, rows: [],
	scale: 1, // the change that gets the strongest colour
};

// Calls back with each stack as put_stacks() in flame.c wrote it.
function readStacks(text, onStack, onFrame, onWeight) {
	let at = 0;
	const number = () => {
		let value = 0, unit = 1, code;
		for (; (code = text.charCodeAt(at++) - 63) >= 32; unit *= 32)
			value += (code - 32) * unit;
		return value + code * unit;
	};
	while (at < text.length) {
		onStack(number());
		for (let left = number(); left; left--)
			onFrame(number());
		for (const side of sides)
			onWeight(side, number());
	}
}

// Nodes are numbered in pre-order, so a node's descendants are those from it up to its end.
function readTree(text) {
	let count = 1, depth = 0;
	readStacks(text, () => {}, () => count++, () => {});
	const frame = new Int32Array(count).fill(NO_FRAME), parent = new Int32Array(count);
	const end = new Int32Array(count), path = [ROOT];
	const self = sides.map(() => new Float64Array(count));

	count = 1;
	readStacks(text, kept => depth = kept, id => {
		frame[count] = id;
		parent[count] = path[depth];
		path[++depth] = count++;
	}, (side, weight) => self[side][path[depth]] += weight);

	const total = self.map(weights => weights.slice());
	for (let node = count - 1; node > ROOT; node--) {
		end[node] ||= node + 1;
		end[parent[node]] ||= end[node];
		for (const weights of total)
			weights[parent[node]] += weights[node];
	}
	end[ROOT] = count;
	return { count, frame, parent, end, self, total };
}

function makeBox(parent, frame, source) {
	return { parent, frame, source, weight: [0, 0], children: null };
}

function callees(box) {
	const children = [];
	for (let node = box.source + 1; node < tree.end[box.source]; node = tree.end[node]) {
		const child = makeBox(box, tree.frame[node], node);
		for (const side of sides)
			child.weight[side] = tree.total[side][node];
		children.push(child);
	}
	return children;
}

// In the inverted view, a box's source lists pairs: where a stack ends, and its next node outwards.
function callers(box) {
	const byFrame = new Map();
	for (let i = 0; i < box.source.length; i += 2) {
		const leaf = box.source[i], node = box.source[i + 1], frame = tree.frame[node];
		if (node === ROOT)
			continue;
		let child = byFrame.get(frame);
		if (!child)
			byFrame.set(frame, child = makeBox(box, frame, []));
		child.source.push(leaf, tree.parent[node]);
		for (const side of sides)
			child.weight[side] += tree.self[side][leaf];
	}
	box.source = null;
	return [...byFrame.values()].sort((a, b) => a.frame - b.frame);
}

function makeRoot() {
	const root = makeBox(null, NO_FRAME, state.inverted ? [] : ROOT);
	for (const side of sides)
		root.weight[side] = tree.total[side][ROOT];
	for (let node = ROOT + 1; state.inverted && node < tree.count; node++)
		if (tree.self[NEW][node] || tree.self[OLD]?.[node])
			root.source.push(node, node);
	return root;
}

function ancestry(box) {
	const line = [];
	for (; box; box = box.parent)
		line.push(box);
	return line.reverse();
}

const change = box => box.weight[NEW] - box.weight[OLD];

function layOut() {
	const width = element("extent").clientWidth;
	const pixels = width / state.focus.weight[state.side];
	let row;

	state.rows = ancestry(state.focus).map(box => row = [{ box, x: 0, width }]);
	state.scale = Math.abs(change(state.focus)) || 1;
	while (row.length) {
		const next = [];
		for (let { box, x } of row) {
			box.children ??= state.inverted ? callers(box) : callees(box);
			for (const child of box.children) {
				const span = child.weight[state.side] * pixels;
				if (span >= NARROWEST_BOX)
					next.push({ box: child, x, width: span });
				x += span;
			}
		}
		for (const { box } of next)
			state.scale = Math.max(state.scale, Math.abs(change(box)));
		state.rows.push(row = next);
	}
}

function blend(from, to, share) {
	const channel = shift => {
		const a = from >> shift & 255, b = to >> shift & 255;
		return a + (b - a) * share << shift;
	};
	return channel(16) | channel(8) | channel(0);
}

const css = colour => "#" + colour.toString(16).padStart(6, "0");
const nameOf = box => box.frame === NO_FRAME ? "all" : functions[box.frame].name;

function colourOf(box) {
	if (state.found?.[box.frame])
		return FOUND;
	if (profile.compares)
		return blend(UNCHANGED, change(box) > 0 ? MORE : LESS,
			Math.min(1, Math.abs(change(box)) / state.scale));
	return box.frame === NO_FRAME ? UNCHANGED : functions[box.frame].colour;
}

// The top of a row, relative to the canvas.
function rowTop(depth) {
	const top = state.inverted ? depth * ROW + 4 :
		element("extent").clientHeight - (depth + 1) * ROW - 4;
	return top - element("view").scrollTop;
}

function drawBox(pen, { box, x, width }, top) {
	pen.fillStyle = css(colourOf(box));
	pen.fillRect(x, top, width > 2 ? width - 1 : width, ROW - 1);
	if (width < NARROWEST_LABEL)
		return;
	const name = nameOf(box), room = Math.floor((width - 7) / CHARACTER);
	const label = name.length > room ? name.slice(0, room - 1) + "\u2026" : name;
	pen.fillStyle = "#11151a";
	pen.fillText(label, x + 3, top + ROW - 5, width - 6);
}

function draw() {
	const canvas = element("graph"), pen = canvas.getContext("2d");
	const width = element("extent").clientWidth, height = element("view").clientHeight;
	const above = ancestry(state.focus).length - 1;

	canvas.style.width = width + "px";
	canvas.style.height = height + "px";
	canvas.width = width * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.font = "12px ui-monospace, 'DejaVu Sans Mono', monospace";
	state.rows.forEach((row, depth) => {
		const top = rowTop(depth);
		pen.globalAlpha = depth < above ? 0.5 : 1;
		if (top > -ROW && top < height)
			row.forEach(placed => drawBox(pen, placed, top));
	});
}

function show(focus) {
	const view = element("view");

	state.focus = focus;
	layOut();
	const height = Math.max(view.clientHeight, state.rows.length * ROW + 8);
	element("extent").style.height = height + "px";
	const top = rowTop(ancestry(focus).length - 1) + view.scrollTop;
	view.scrollTop = top - view.clientHeight * (state.inverted ? 0.25 : 0.75);
	element("reset").disabled = !focus.parent;
	element("tooltip").hidden = true;
	showLegend();
	draw();
}

function amount(weight) {
	if (profile.unit !== null)
		return `${weight.toLocaleString("en")} ${profile.unit}`;
	const [size, unit] = TIME_UNITS.find(([least]) => weight >= least) ?? [1, "ns"];
	return `${(weight / size).toFixed(size > 1 ? 3 : 0)} ${unit}`;
}

const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(2) + "%";

function weighed(weight) {
	if (!profile.compares)
		return `${amount(weight[NEW])} (${percent(weight[NEW], tree.total[NEW][ROOT])})`;
	const by = weight[NEW] - weight[OLD];
	const signed = (by < 0 ? "-" : "+") + amount(Math.abs(by));
	return `${amount(weight[OLD])} \u2192 ${amount(weight[NEW])} (${signed})`;
}

function showLegend() {
	const scale = amount(state.scale);
	const entries = !profile.compares ? profile.kinds :
		[[`${scale} less`, LESS], ["unchanged", UNCHANGED], [`${scale} more`, MORE]];

	element("legend").replaceChildren(...entries.map(([label, colour]) => {
		const entry = document.createElement("span"), swatch = document.createElement("i");
		swatch.style.background = css(colour);
		entry.append(swatch, label);
		return entry;
	}));
}

function boxAt({ offsetX, offsetY }) {
	const row = state.rows.find((_, i) => offsetY >= rowTop(i) && offsetY < rowTop(i) + ROW);
	return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
}

function hover(event) {
	const box = boxAt(event), tip = element("tooltip");

	tip.hidden = !box;
	element("graph").style.cursor = box ? "pointer" : "";
	if (!box)
		return;
	const frame = functions[box.frame];
	const origin = frame &&
		[profile.kinds[frame.kind][0], frame.binary].filter(Boolean).join(", ");
	tip.textContent = [nameOf(box), origin, weighed(box.weight)].filter(Boolean).join("\n");
	const x = Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 4);
	const below = event.clientY + 16 + tip.offsetHeight < innerHeight;
	const y = event.clientY + (below ? 16 : -tip.offsetHeight - 8);
	tip.style.transform = `translate(${x}px, ${y}px)`;
}

// C++ names are full of punctuation, so the text counts both as it stands and as a pattern.
function matcher(text) {
	const plain = name => name.toLowerCase().includes(text.toLowerCase());
	try {
		const pattern = new RegExp(text, "i");
		return name => plain(name) || pattern.test(name);
	} catch {
		return plain;
	}
}

function search() {
	const text = element("search").value, matches = matcher(text), weight = [0, 0];

	state.found = text ? functions.map(frame => matches(frame.name)) : null;
	// A stack counts once, at its outermost match.
	for (let node = ROOT + 1; text && node < tree.count;) {
		if (!state.found[tree.frame[node]]) {
			node++;
			continue;
		}
		for (const side of sides)
			weight[side] += tree.total[side][node];
		node = tree.end[node];
	}
	element("matched").textContent = text ? `Matched: ${weighed(weight)}` : "";
	draw();
}

function setInverted(inverted) {
	state.inverted = inverted;
	element("invert").setAttribute("aria-pressed", inverted);
	show(makeRoot());
}

const resetZoom = () => show(ancestry(state.focus)[0]);

function toggleSide() {
	state.side = state.side === NEW ? OLD : NEW;
	element("old").setAttribute("aria-pressed", state.side === OLD);
	resetZoom();
}

function onKey(event) {
	if (event.key === "Escape")
		element("search").blur();
	else if (event.target === element("search") || event.ctrlKey || event.metaKey || event.altKey)
		return;
	const action = {
		"/": () => element("search").focus(),
		i: () => setInverted(!state.inverted),
		Escape: resetZoom,
	}[event.key];
	if (action) {
		event.preventDefault();
		action();
	}
}

document.title = element("title").textContent = profile.title;
element("summary").textContent = profile.compares ?
	weighed(tree.total.map(total => total[ROOT])) : amount(tree.total[NEW][ROOT]);
element("old").hidden = !profile.compares;
element("old").onclick = toggleSide;
element("invert").onclick = () => setInverted(!state.inverted);
element("reset").onclick = resetZoom;
element("search").oninput = search;
element("view").onscroll = draw;
element("graph").onmousemove = hover;
element("graph").onmouseleave = () => element("tooltip").hidden = true;
element("graph").onclick = event => {
	const box = boxAt(event);
	if (box)
		show(box);
};
document.onkeydown = onKey;
setInverted(state.inverted);
new ResizeObserver(() => show(state.focus)).observe(element("view"));
