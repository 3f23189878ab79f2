import { existsSync } from "node:fs";
import path from "node:path";
import type { LaunchOptions } from "@playwright/test";

/** The executable that a variable names, else the first of some names on PATH. */
function find(variable: string, names: string[]): string | undefined {
  const chosen = process.env[variable];
  if (chosen) return chosen;
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
}

/** Without an installed Chromium, Playwright takes the one that it downloaded. */
export const chromiumOptions: LaunchOptions = {
  executablePath: find("CHROMIUM", ["google-chrome", "chromium", "chromium-browser"]),
  args: ["--disable-quic"],
};

export function firefoxPath(): string {
  const found = find("FIREFOX", ["firefox-esr", "firefox"]);
  if (!found) throw new Error("Install Firefox, or set FIREFOX to its executable.");
  return found;
}
