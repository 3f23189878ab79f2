import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { DIST } from "./paths";

const SUB_PATH = "/tools/idletally/";
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};

export interface StaticServer {
  /** The address of the folder, with a final slash. */
  url: string;
  /** The path of every request so far. */
  requests: string[];
  close(): Promise<void>;
}

/** Serves a folder on loopback, at a sub-path and with no special headers, as the plainest host would. */
export async function serve(folder: string = DIST): Promise<StaticServer> {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    // Parsing resolves any "..", so the path stays inside the folder.
    const { pathname } = new URL(request.url ?? "/", "http://127.0.0.1");
    requests.push(pathname);
    const notFound = () => response.writeHead(404).end();
    if (!pathname.startsWith(SUB_PATH)) return void notFound();
    const file = path.join(folder, pathname.slice(SUB_PATH.length) || "index.html");
    const type = TYPES[path.extname(file)] ?? "application/octet-stream";
    readFile(file).then((body) => response.writeHead(200, { "Content-Type": type }).end(body), notFound);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${SUB_PATH}`,
    requests,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
