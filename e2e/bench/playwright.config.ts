import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "../support/browsers";

export default defineConfig({
  testMatch: "run.ts",
  outputDir: "../../target/bench/playwright",
  workers: 1,
  reporter: "list",
  timeout: 0,
  use: { launchOptions: chromiumOptions },
});
