// SPDX-License-Identifier: GPL-2.0
// Shorter forms of a name. What tells functions apart is at the end, so that goes last.

const OPERATOR = /operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,]{1,2}| [^(<]+) ?/y;
const ANONYMOUS = "(anonymous namespace)::";
// Of a scope, fewer characters than this say nothing.
const LEAST_SCOPE = 12;
const OPENING = "<({[", CLOSING = ">)}]";
const LOOKS_SCOPED = /^(?:[^/]*::|[\w~ *&]+(?:\[abi:\w+\])*[<(].*[>)](?: const)?$|operator\W)/;
const HAS_PACKAGE = /^[\w.-]+\/\S*\.\S+$/;

/** The index after the bracket that closes the one at `at`, or 0 without one.
 * @param {string} name @param {number} at */
function groupEnd(name, at) {
	for (let depth = 0; at < name.length; at++) {
		OPERATOR.lastIndex = at;
		if (name[at] === "o" && OPERATOR.test(name) && name[at + 8] !== " ")
			at = OPERATOR.lastIndex - 1;
		else if (OPENING.includes(name[at]))
			depth++;
		else if (CLOSING.includes(name[at]) && !name.startsWith("->", at - 1) && !--depth)
			return at + 1;
	}
	return 0;
}

/** What stands for a bracketed group that starts a scope: a lambda, or Rust's <T as Trait>.
 * @param {string} group */
function scopeFor(group) {
	if (group[0] === "{")
		return group.replace(/\(.*\)/, "");
	if (group.startsWith("<lambda"))
		return "{lambda}";
	return group[0] === "<" ? group.slice(1, -1).split(/<| as /)[0].split("::").pop() ?? "" : "";
}

/** The scopes of a C++ or Rust name, without arguments and return type. None if it is neither.
 * @param {string} name */
function scopesOf(name) {
	/** @type {string[]} */
	let scopes = [];
	let scope = "";

	for (let at = 0; at < name.length;) {
		OPERATOR.lastIndex = at;
		if (!scope && OPERATOR.test(name)) {
			scope = name.slice(at, at = OPERATOR.lastIndex).trim();
		} else if (name.startsWith(ANONYMOUS, at)) {
			at += ANONYMOUS.length;
		} else if (OPENING.includes(name[at])) {
			const end = groupEnd(name, at);

			if (!end)
				return [];
			scope ||= scopeFor(name.slice(at, end));
			at = end;
		} else if (name.startsWith("::", at)) {
			scopes.push(scope);
			scope = "";
			at += 2;
		} else if (name[at] === " ") {
			const qualifier = /^ (?:const\b|volatile\b|&+|(?=\[))/.exec(name.slice(at, at + 10));

			// Otherwise all that came before was the return type.
			if (!qualifier)
				[scopes, scope] = [[], ""];
			at += qualifier?.[0].length ?? 1;
		} else {
			scope += name[at++];
		}
	}
	return scope ? [...scopes, scope].filter(Boolean) : [];
}

/** From the whole name to the shortest form. @param {string} name */
function formsOf(name) {
	if (HAS_PACKAGE.test(name)) {
		const local = name.slice(name.split("[")[0].lastIndexOf("/") + 1);

		return [name, local, local.slice(local.indexOf(".") + 1)];
	}
	const scopes = LOOKS_SCOPED.test(name) ? scopesOf(name) : [];

	if (/^h[0-9a-f]{16}$/.test(scopes.at(-1) ?? ""))
		scopes.pop();
	if (!scopes.length)
		return [name];
	return [name, ...[scopes, scopes.slice(-2), scopes.slice(-1)].map(kept => kept.join("::"))];
}

/** @type {Map<string, string[]>} */
const known = new Map();

/** @param {string} name */
function forms(name) {
	const found = known.get(name) ?? formsOf(name);

	known.set(name, found);
	return found;
}

/** The longest form within `room` characters, or else the shortest, for a list to cut.
 * @param {string} name @param {number} room */
function brief(name, room = 56) {
	if (name.length <= room)
		return name;
	const all = forms(name), shortest = all[all.length - 1];
	const form = all.find(each => each.length <= room) ?? shortest;

	// "operator()" is of little use without some of its class.
	if (form === shortest && all.at(-2)?.endsWith(shortest) && room >= form.length + LEAST_SCOPE &&
	    all[all.length - 2].length > room)
		return "…" + all[all.length - 2].slice(1 - Math.floor(room));
	return form;
}

/** @param {string} name @param {number} room */
function fitted(name, room) {
	const form = brief(name, room);

	return form.length <= room ? form : form.slice(0, room - 1) + "…";
}

export { brief, fitted };
