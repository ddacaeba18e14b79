import { render } from "preact";
import type { Store } from "../store";
import { useQuery } from "../views/query";
import type { Plugin } from "../views/slot";
import { Question } from "./form";
import { Analysis, type Choices } from "./model";
import { Answer } from "./result";
import "./analyse.css";

const analyses = new WeakMap<Store, Analysis>();

/** Sweep, tornado, goal seek, simulation and explanation, by clicks. */
export const analyse: Plugin = (element, store) => {
  const analysis = analyses.get(store) ?? new Analysis(store);
  analyses.set(store, analysis);
  analysis.takeUp();
  render(<View analysis={analysis} />, element);
  return () => render(null, element);
};

function View({ analysis }: { analysis: Analysis }) {
  const { store } = analysis;
  if (store.editable.value) return <Workspace analysis={analysis} />;
  if (store.replaced.value) return <p class="rfx-empty">Analyse the new workbench instead.</p>;
  const isPast = !store.readOnly && !store.closed.value;
  return (
    <p class="rfx-empty">
      {isPast ? "Go back to now to analyse the model." : "An analysis needs a running kernel."}
    </p>
  );
}

function Workspace({ analysis }: { analysis: Analysis }) {
  const single = !["sweep", "simulate"].includes(analysis.kind.value);
  const asked = { output: analysis.output.value, single, added: analysis.added.value };
  const { data, error, current } = useQuery<Choices>(analysis.store, "analyse.choices", asked);
  if (!data?.outputs.length) {
    const hint = "Add a formula whose result is a number or a series, and analyse it here.";
    return <p class="rfx-empty">{error ?? (data ? hint : "Loading…")}</p>;
  }
  return (
    <div class="rfx-analyse">
      <Question analysis={analysis} choices={data} ready={current} />
      <Answer analysis={analysis} />
    </div>
  );
}
