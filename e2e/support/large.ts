import { writeFileSync } from "node:fs";

export const LARGE_JOBS = 200_000;

/** Enough for two readers. Each job holds two cores for an hour, and a few have a line of a megabyte. */
export function writeLargeExport(path: string): string {
  const row = (_: unknown, index: number) => `${index + 1}|2|01:00:00|${"x".repeat(index % 30_000 === 9000 ? 1 << 20 : 170)}\n`;
  writeFileSync(path, "JobID|AllocCPUS|Elapsed|WorkDir\n" + Array.from({ length: LARGE_JOBS }, row).join(""));
  return path;
}
