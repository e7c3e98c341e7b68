import { Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useState } from "react";

const item = "headrace.theme";
const themes = [
  { name: "light", label: "Light", icon: Sun },
  { name: "dark", label: "Dark", icon: Moon },
  { name: "system", label: "System", icon: Monitor },
];

function chosen(): string {
  return localStorage.getItem(item) ?? "system";
}

function apply(): void {
  document.documentElement.dataset.theme = chosen();
}

apply();
addEventListener("storage", apply);

export function ThemeSwitch(): ReactNode {
  const [current, setCurrent] = useState(chosen);
  const choose = (name: string): void => {
    localStorage.setItem(item, name);
    apply();
    setCurrent(name);
  };
  return (
    <div className="shell-themes" role="group" aria-label="Theme">
      {themes.map((theme) => (
        <button key={theme.name} aria-pressed={theme.name === current} onClick={() => choose(theme.name)}>
          <theme.icon size={14} aria-hidden />
          {theme.label}
        </button>
      ))}
    </div>
  );
}
