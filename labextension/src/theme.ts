/** Reports whether the page is dark, now and whenever that changes. Returns how to stop. */
export function watchTheme(report: (dark: boolean) => void): () => void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const check = () => {
    const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
    if (jpThemeLight) report(jpThemeLight.toLowerCase() === "false");
    else if (vscodeThemeKind) report(!vscodeThemeKind.includes("light"));
    else report(system.matches);
  };
  const observer = new MutationObserver(check);
  observer.observe(document.body, {
    attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind"],
  });
  system.addEventListener("change", check);
  check();
  return () => {
    observer.disconnect();
    system.removeEventListener("change", check);
  };
}
