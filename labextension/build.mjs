import { build } from "esbuild";

const shared = { bundle: true, minify: true, target: "es2022", logLevel: "warning" };
const outdir = "../reactifact_nb/static";

// The views carry their styles as text, so that one file is all that a host has to load.
const styles = await build({
  ...shared,
  entryPoints: ["src/views/app.tsx"],
  outdir,
  write: false,
});
const css = styles.outputFiles.find((file) => file.path.endsWith(".css")).text;

await Promise.all([
  build({
    ...shared,
    entryPoints: {
      panel: "src/panel.tsx",
      widget: "src/hosts/widget.ts",
      offline: "src/offline/page.ts",
    },
    format: "esm",
    loader: { ".css": "empty" },
    // uPlot reads the language as it loads, and throws on one such as "en-US@posix".
    define: { STYLES: JSON.stringify(css), navigator: '{"language":"en"}' },
    outdir,
  }),
  build({ ...shared, entryPoints: { layout: "src/graph/worker.ts" }, format: "iife", outdir }),
]);
