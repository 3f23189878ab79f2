// Follows wasm-bindgen's glue in the page's only script. The same text runs as each worker, because a worker
// loaded by URL does not start from file://.
if (typeof document === "undefined") {
  // The page learns that a worker has stopped from its error event, which a trap inside a promise does not raise.
  self.onunhandledrejection = ({ reason }) => self.reportError(reason);
  self.onmessage = ({ data: module }) => {
    // Synchronous, so that start_worker's handler is in place before the next message.
    wasm_bindgen.initSync({ module });
    wasm_bindgen.start_worker();
  };
} else {
  const script = document.currentScript.textContent;
  // Taken before anything is drawn, so that the offline copy holds none of the user's data.
  const pristine = document.documentElement.cloneNode(true);
  const start = async () => {
    const base64 = document.getElementById("wasm").textContent;
    const packed = Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
    const inflated = new Response(packed).body.pipeThrough(new DecompressionStream("gzip"));
    // These responses are made in memory. Streaming lets compiling begin while the rest is inflated.
    const headers = { "Content-Type": "application/wasm" };
    const module = await WebAssembly.compileStreaming(new Response(inflated, { headers }));
    await wasm_bindgen({ module_or_path: module });
    wasm_bindgen.start_page(module, script, pristine);
  };
  start().catch((error) => {
    document.documentElement.dataset.state = "error";
    document.body.textContent = `idletally could not start. It needs a current browser with WebAssembly on. (${error})`;
  });
}
