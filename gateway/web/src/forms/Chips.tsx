import { type KeyboardEvent, type ReactNode, useState } from "react";
import { localKey, spell, type StateKey } from "./references";

const mostShown = 40;
const worthSearching = 16;

/** The input first, then the nodes from the last in the file, which is mostly the nearest, and then the run's own keys. */
function byUse(keys: StateKey[]): StateKey[] {
  const ofRun = keys.filter(({ key, node }) => !node && key!.startsWith("run."));
  const byNode = Map.groupBy(keys, ({ node }) => node ?? "");
  const builtIn = (byNode.get("") ?? []).filter((key) => !ofRun.includes(key));
  byNode.delete("");
  return [...builtIn, ...[...byNode.values()].reverse().flat(), ...ofRun];
}

function rove(event: KeyboardEvent<HTMLElement>): void {
  const chips = [...event.currentTarget.querySelectorAll("button")];
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (step) chips.at((chips.indexOf(event.target as HTMLButtonElement) + step) % chips.length)?.focus();
}

/** The keys that a field may read. The chips are one tab stop, and the arrow keys move among them. */
export function Chips(props: { keys: StateKey[]; locals: string[]; type: string; onPick: (key: StateKey) => void }): ReactNode {
  const { keys, locals, type, onPick } = props;
  const [search, setSearch] = useState("");
  const all = [...locals.map(localKey), ...byUse(keys)].filter((key) => spell(key, type) !== "");
  const found = all.filter(({ key }) => key!.toLowerCase().includes(search.trim().toLowerCase()));
  return (
    <div className="form-keys">
      <div role="toolbar" aria-label="Insert a key" onKeyDown={rove}>
        {found.slice(0, mostShown).map((key, i) => (
          <button
            key={key.key}
            type="button"
            tabIndex={i === 0 ? 0 : -1}
            title={[spell(key, type), key.description].filter(Boolean).join("\n")}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => onPick(key)}
          >
            {key.key}
          </button>
        ))}
        {found.length > mostShown && <small>and {found.length - mostShown} more</small>}
        {found.length === 0 && <small>No such key. A node reads only the nodes that lead to it.</small>}
      </div>
      {all.length > worthSearching && (
        <input type="search" aria-label="Find a key" placeholder="Find a key" value={search} onChange={(e) => setSearch(e.target.value)} />
      )}
    </div>
  );
}
