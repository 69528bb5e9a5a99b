// SPDX-License-Identifier: GPL-2.0
const { configs } = require("@eslint/js");
const globals = require("globals");

// user/views/page/bundle.c knows one form of each.
const IMPORT = 'Write import { a, b } from "./name.js"; on one line, and rename nothing.';
const EXPORT = "Write one export { a, b }; as the last statement, and rename nothing.";

const bundled = {
	create: context => ({
		ImportDeclaration(node) {
			if (!/^import \{ [\w, ]+ \} from "\.\/\w+\.js";$/.test(context.sourceCode.getText(node)) ||
			    node.specifiers.some(({ imported, local }) => imported.name !== local.name))
				context.report({ node, message: IMPORT });
		},
		"ExportNamedDeclaration, ExportDefaultDeclaration, ExportAllDeclaration"(node) {
			if (!/^export \{[\w,\s]+\};$/.test(context.sourceCode.getText(node)) ||
			    node.specifiers.some(({ exported, local }) => exported.name !== local.name) ||
			    node !== node.parent.body.at(-1))
				context.report({ node, message: EXPORT });
		},
	}),
};

module.exports = [
	configs.recommended,
	{
		files: ["user/**"],
		languageOptions: { sourceType: "module", globals: globals.browser },
		plugins: { page: { rules: { bundled } } },
		rules: {
			"page/bundled": "error",
			"eqeqeq": "error",
			"no-eval": "error",
			"no-restricted-properties": ["error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property =>
					({ property, message: "Names from a recording must stay text." }))],
		},
	},
	{ files: ["scripts/**"], languageOptions: { sourceType: "commonjs" } },
];
