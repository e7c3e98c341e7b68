import { type KeyboardEvent, type ReactNode, useState } from "react";
import { type Catalog, placeholder } from "../flow/graph";
import { titleOf } from "../flow/nodes";
import { categoryRank, lookOf } from "./look";

export const kindType = "application/x-headrace-kind";

type Kind = NonNullable<Catalog["kinds"]>[number];

/** The kinds that hold every word, those named so first. */
function search(kinds: Kind[], query: string, first?: string): Kind[] {
  const place = ({ category = "" }: Kind): number => (category === first ? -1 : categoryRank(category));
  const words = query
    .toLowerCase()
    .split(/[\s_]+/)
    .filter(Boolean);
  const rank = ({ name = "" }: Kind): number =>
    name === words.join("_") ? 0 : name.startsWith(words.join("_")) ? 1 : words.every((word) => name.includes(word)) ? 2 : 3;
  return kinds
    .filter(({ name }) => name !== placeholder)
    .filter((kind) => words.every((word) => `${kind.name} ${kind.category} ${kind.description}`.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b) || place(a) - place(b));
}

function step(event: KeyboardEvent<HTMLElement>): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  stops[stops.indexOf(event.target as HTMLElement) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

/** Node kinds by category. Enter in the search field takes the first, and the arrow keys walk the rest. */
export function Palette({ kinds, first, onPick }: { kinds: Kind[]; first?: string; onPick: (kind: string) => void }): ReactNode {
  const [query, setQuery] = useState("");
  const found = search(kinds, query, first);
  function pick(kind: string | undefined): void {
    if (!kind) return;
    setQuery("");
    onPick(kind);
  }
  return (
    <div className="canvas-palette" onKeyDown={step}>
      <input
        type="search"
        aria-label="Search nodes"
        placeholder="Search nodes"
        value={query}
        onChange={(event) => setQuery(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
          event.preventDefault();
          if (query.trim()) pick(found[0]?.name);
        }}
      />
      <div className="canvas-kinds" tabIndex={-1}>
        {[...Map.groupBy(found, (kind) => kind.category ?? "Other")].map(([category, members]) => (
          <section key={category}>
            <h3>{category}</h3>
            {members.map(({ name = "", description = "" }) => {
              const { Icon, className } = lookOf(name, category);
              return (
                <button
                  key={name}
                  className={className}
                  aria-label={`Add ${titleOf(name)}`}
                  title={description.replaceAll("`", "")}
                  tabIndex={name === found[0]?.name ? 0 : -1}
                  draggable
                  onDragStart={(event) => event.dataTransfer.setData(kindType, name)}
                  onClick={() => pick(name)}
                >
                  <span className="canvas-icon">
                    <Icon size={14} aria-hidden />
                  </span>
                  <span>{titleOf(name)}</span>
                  <small>{description.replaceAll("`", "")}</small>
                </button>
              );
            })}
          </section>
        ))}
        {found.length === 0 && <p className="muted small">No node matches. Try another word, such as “branch” or “search”.</p>}
      </div>
    </div>
  );
}
