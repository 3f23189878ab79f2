import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const bootGlobals = "Blob DecompressionStream document Response self TextEncoder wasm_bindgen WebAssembly".split(" ");

export default defineConfig(
  { ignores: ["test-results"] },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
  {
    files: ["**/boot.js"],
    languageOptions: {
      sourceType: "script",
      globals: Object.fromEntries(bootGlobals.map((name) => [name, "readonly"])),
    },
  },
);
