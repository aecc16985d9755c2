// Light and dark: as the system has it, until the user chooses the other.

const key = "broker-theme";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(key) ?? "";
}

export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if ((localStorage.getItem(key) ?? system) === system) localStorage.setItem(key, system === "dark" ? "light" : "dark");
  else localStorage.removeItem(key);
  applyTheme();
}
