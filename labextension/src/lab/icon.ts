import { LabIcon } from "@jupyterlab/ui-components";

/** Two inputs that feed a formula. The theme colours what has a `jp-icon` class. */
export const icon = new LabIcon({
  name: "reactifact-nb:workbench",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <g class="jp-icon3 jp-icon-selectable" fill="#616161">
      <rect x="1" y="2.5" width="8" height="7" rx="2"/>
      <rect x="1" y="14.5" width="8" height="7" rx="2"/>
      <circle cx="19" cy="12" r="4"/>
    </g>
    <path class="jp-icon3" fill="none" stroke="#616161" stroke-width="1.8" style="fill:none"
      d="M9 6c5 0 2 6 7 6M9 18c5 0 2-6 7-6"/>
  </svg>`,
});
