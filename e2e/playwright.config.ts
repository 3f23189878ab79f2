import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./support/browsers";

export default defineConfig({
  testDir: "tests",
  testMatch: "*.spec.ts",
  workers: 1,
  retries: 0,
  reporter: "list",
  forbidOnly: process.env.CI !== undefined,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: { launchOptions: chromiumOptions, actionTimeout: 30_000 },
});
