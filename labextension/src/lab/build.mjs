// Compiles the extension to one module. jupyter-builder then links that to JupyterLab's packages.
import { readFile } from "node:fs/promises";
import { build } from "esbuild";

const tour = JSON.parse(await readFile("../../../notebooks/tour.ipynb", "utf8"));

await build({
  entryPoints: ["index.ts"],
  outdir: "../../lib",
  bundle: true,
  format: "esm",
  target: "es2022",
  external: ["@jupyterlab/*", "@lumino/*"],
  define: { TOUR: JSON.stringify(tour) },
  banner: { js: 'import "./index.css";' },
  logLevel: "warning",
});
