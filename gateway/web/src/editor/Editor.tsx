import { lazy, type ReactNode, Suspense, useRef, useState } from "react";
import type { Definition } from "../api/definitions";
import { useMay } from "../api/queries";
import { Canvas } from "../canvas/Canvas";
import { TestDrawer } from "../drawer";
import { getAt, type Path, syntaxError } from "../flow/document";
import type { NodeStates, Problem } from "../flow/graph";
import { lineOf } from "../flow/places";
import { useVerdict } from "../flow/useVerdict";
import { textOf } from "../flow/values";
import { NodePanel } from "../forms";
import type { Place } from "../ui/CodeEditor";
import { download } from "../ui/download";
import { Loading } from "../ui/States";
import { type Asking, Dialogs } from "./Dialogs";
import type { Draft } from "./drafts";
import { Notices } from "./Notices";
import { Problems } from "./Problems";
import { Toolbar, type View } from "./Toolbar";
import { useShortcuts } from "./useShortcuts";
import { useWork } from "./useWork";

const CodeEditor = lazy(async () => ({ default: (await import("../ui/CodeEditor")).CodeEditor }));

// Typing that pauses for this many milliseconds begins a new step of undo.
const typingPause = 800;

interface Props {
  name: string;
  current: Definition | null;
  opened: Draft | undefined;
  onReopen: () => void;
}

/** The last text that could be read, so that the canvas does not blank out halfway through a line. */
function useReadable(text: string): { drawn: string; broken: boolean } {
  const [last, setLast] = useState(text);
  const broken = !!syntaxError(text);
  if (!broken && last !== text) setLast(text);
  return { drawn: broken ? last : text, broken };
}

export function Editor({ name, current, opened, onReopen }: Props): ReactNode {
  const mayEdit = useMay("editor");
  const work = useWork(name, current, opened);
  const { text, change, dirty } = work;
  const [view, setView] = useState<View>(() => (syntaxError(text) ? "YAML" : "Canvas"));
  const [selected, setSelected] = useState<Path | null>(null);
  const [reveal, setReveal] = useState<Place & { focus?: boolean }>();
  const [states, setStates] = useState<NodeStates>();
  const [testing, setTesting] = useState(false);
  const [tab, setTab] = useState<"Settings" | "Test">("Settings");
  const [listing, setListing] = useState(true);
  const [asking, ask] = useState<Asking>(null);
  const { drawn, broken } = useReadable(text);
  const panel = selected && getAt(drawn, selected.slice(0, 2)) !== undefined ? selected : null;
  const verdict = useVerdict(text, mayEdit, panel?.[0] === "nodes" ? textOf(getAt(drawn, [...panel.slice(0, 2), "name"])) : "");
  const { problems } = verdict;
  const typing = useRef({ at: 0, step: 0 });
  const onChange = mayEdit && !broken ? change : undefined;

  function type(typed: string): void {
    const { at, step } = typing.current;
    typing.current = { at: Date.now(), step: Date.now() - at > typingPause ? step + 1 : step };
    change(typed, `yaml ${typing.current.step}`);
  }

  function select(path: Path | null): void {
    setSelected(path);
    setTab("Settings");
  }

  function selectOnCanvas(path: Path | null): void {
    select(path);
    const line = view === "Split" && path && lineOf(text, path);
    if (line) setReveal({ line });
  }

  function showLine(place: Place): void {
    if (view === "Canvas") setView(matchMedia("(max-width: 760px)").matches ? "YAML" : "Split");
    setReveal({ ...place, focus: true });
  }

  function jump({ node, path, line, column }: Problem): void {
    if (view === "Canvas" && node !== undefined && path && !broken) select(path.slice(0, 2));
    else showLine({ line, column });
  }

  const save = (): void => download(`${name}.yaml`, new Blob([text], { type: "application/yaml" }));
  const faulty = problems.length > 0 && !verdict.pending;
  const actions = {
    undo: mayEdit && work.canUndo ? work.undo : undefined,
    redo: mayEdit && work.canRedo ? work.redo : undefined,
    discard: !current ? () => ask("discard") : dirty ? work.discard : undefined,
    settings: () => select([]),
    revisions: current ? () => ask("revisions") : undefined,
    call: current ? () => ask("call") : undefined,
    save,
    test: () => {
      setTesting(true);
      setTab("Test");
    },
    publish: mayEdit && !faulty ? () => ask("publish") : undefined,
  };
  useShortcuts(actions);

  function closeTest(): void {
    setTesting(false);
    setStates(undefined);
  }

  const side = panel && (tab === "Settings" || !testing) ? "Settings" : testing ? "Test" : null;
  return (
    <div className="editor">
      <title>{`${dirty ? "• " : ""}${name} · Headrace`}</title>
      <Toolbar name={name} revision={work.base?.revision} dirty={dirty} mayEdit={mayEdit} view={view} onView={setView} actions={actions} />
      <Notices
        work={work}
        deleted={mayEdit && !current && !!work.base}
        onReview={() => ask("conflict")}
        onExport={save}
        onReopen={onReopen}
      />
      <div className="editor-body">
        <div className="editor-main">
          <div className="editor-panes">
            {view !== "YAML" && (
              <div className="editor-canvas">
                <Canvas text={drawn} onChange={onChange} selected={panel} onSelect={selectOnCanvas} problems={problems} states={states} />
                {broken && (
                  <p className="notice warn">The YAML cannot be read, so this is its last good picture. Mend it or undo to go on.</p>
                )}
              </div>
            )}
            {view !== "Canvas" && (
              <Suspense fallback={<Loading />}>
                <CodeEditor
                  value={text}
                  onChange={mayEdit ? type : undefined}
                  label="Flow YAML"
                  sharedHistory
                  problems={problems}
                  reveal={reveal}
                />
              </Suspense>
            )}
          </div>
          {mayEdit && <Problems verdict={verdict} open={listing} onOpen={setListing} onJump={jump} />}
        </div>
        <div className="editor-side" hidden={!side}>
          {panel && testing && (
            <div role="tablist" aria-label="Side panel">
              {(["Settings", "Test"] as const).map((one) => (
                <button key={one} role="tab" aria-selected={one === side} onClick={() => setTab(one)}>
                  {one}
                </button>
              ))}
            </div>
          )}
          {panel && side === "Settings" && (
            <div className="editor-settings">
              <NodePanel text={drawn} path={panel} onChange={onChange} verdict={verdict} onClose={() => setSelected(null)} />
            </div>
          )}
          {testing && (
            <div className="editor-test" hidden={side !== "Test"}>
              <TestDrawer text={text} onStates={setStates} onClose={closeTest} />
            </div>
          )}
        </div>
      </div>
      <Dialogs name={name} work={work} asking={asking} ask={ask} onClash={(line) => showLine({ line })} />
    </div>
  );
}
