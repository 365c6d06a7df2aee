import js from "@eslint/js";
import globals from "globals";

const message = "Text from the target must stay text: build nodes with el().";

export default [
  js.configs.recommended,
  {
    files: ["src/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "prefer-const": "error",
      "no-restricted-imports": [
        "error",
        {
          patterns: [{ regex: "^(?!#page/)", message: "The import map knows only #page/ names." }],
        },
      ],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message,
        })),
      ],
    },
  },
];
