import js from "@eslint/js";
import globals from "globals";

// Paths are relative to the repository's root, where scripts/lint-js runs.
const inBrowser = ["static/**", "tests/e2e/browser/**"];

export default [
  js.configs.recommended,
  { files: inBrowser, languageOptions: { globals: globals.browser } },
  { ignores: inBrowser, languageOptions: { globals: globals.node } },
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Text stays text." })),
      ],
    },
  },
];
