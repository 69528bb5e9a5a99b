// SPDX-License-Identifier: GPL-2.0
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
	configs.recommended,
	{ files: ["user/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
	{ files: ["scripts/**"], languageOptions: { sourceType: "commonjs" } },
];
