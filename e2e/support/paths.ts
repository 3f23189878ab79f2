import path from "node:path";
import { pathToFileURL } from "node:url";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const DIST = path.join(ROOT, "dist");
export const FIXTURES = path.join(ROOT, "core/tests/fixtures");
export const FILE_URL = pathToFileURL(path.join(DIST, "index.html")).href;
