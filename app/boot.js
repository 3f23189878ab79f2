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
  // The digits are those of app/pack. A last group that is short counts as filled with the highest.
  const fromBase85 = (text) => {
    const [values, words] = [new Uint8Array(128), new DataView(new ArrayBuffer(text.length))];
    for (let code = 33, next = 0; code < 127; code++) if (!`"&'(:<=>@`.includes(String.fromCharCode(code))) values[code] = next++;
    for (let at = 0; at < text.length; at += 5) {
      let word = 0;
      for (let place = at; place < at + 5; place++) word = word * 85 + (place < text.length ? values[text[place]] : 84);
      words.setUint32((at / 5) * 4, word);
    }
    return new Uint8Array(words.buffer, 0, Math.floor((text.length * 4) / 5));
  };
  const start = async () => {
    const packed = fromBase85(new TextEncoder().encode(document.getElementById("wasm").textContent));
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
