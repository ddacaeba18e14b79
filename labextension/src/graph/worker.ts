/** Runs Graphviz off the main thread: DOT in, its JSON out. */
import { type Format, Graphviz } from "@hpcc-js/wasm-graphviz";

/** JSON without drawing operations. The typings omit it. */
const POSITIONS = "json0" as Format;
const loading = Graphviz.load();

self.onmessage = async ({ data: dot, ports: [reply] }: MessageEvent<string>) => {
  try {
    reply?.postMessage({ json: (await loading).layout(dot, POSITIONS, "dot") });
  } catch (error) {
    reply?.postMessage({ error: String(error) });
  }
};
