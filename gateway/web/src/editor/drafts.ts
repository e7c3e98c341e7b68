import type { Bases } from "./registry";

/** Unpublished work. Each open editor writes a draft of its own, so that two tabs never overwrite each other. */
export interface Draft {
  /** Its place in the browser's storage. */
  key: string;
  name: string;
  text: string;
  bases: Bases;
  time: string;
}

// Drafts that the browser had no room for. They last as long as the page.
const unstored = new Map<string, Draft>();
addEventListener("beforeunload", (event) => {
  if (unstored.size) event.preventDefault();
});

function prefix(workspace: string): string {
  return `headrace.draft/${encodeURIComponent(workspace)}/`;
}

export function newKey(workspace: string, name: string): string {
  return `${prefix(workspace)}${encodeURIComponent(name)}/${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
}

function read(key: string): Draft[] {
  try {
    const draft = unstored.get(key) ?? (JSON.parse(localStorage.getItem(key)!) as Draft);
    return [draft.name, draft.text, draft.time].every((value) => typeof value === "string") && draft.bases ? [{ ...draft, key }] : [];
  } catch {
    return [];
  }
}

/** A workspace's drafts, newest first. */
export function listDrafts(workspace: string): Draft[] {
  return [...new Set([...Object.keys(localStorage), ...unstored.keys()])]
    .filter((key) => key.startsWith(prefix(workspace)))
    .flatMap(read)
    .sort((a, b) => b.time.localeCompare(a.time));
}

/** Returns false if the draft will not survive a reload. */
export function saveDraft(work: Omit<Draft, "time">): boolean {
  const draft = { ...work, time: new Date().toISOString() };
  try {
    localStorage.setItem(draft.key, JSON.stringify(draft));
    unstored.delete(draft.key);
    return true;
  } catch {
    unstored.set(draft.key, draft);
    return false;
  }
}

/** Gives a draft another key. If there is no room for it, what was stored stays. */
export function moveDraft(draft: Draft, key: string): void {
  const stored = localStorage.getItem(draft.key);
  dropDraft(draft.key);
  try {
    if (stored) localStorage.setItem(key, stored);
  } catch {
    localStorage.setItem(draft.key, stored!);
  }
}

export function dropDraft(key: string): void {
  unstored.delete(key);
  localStorage.removeItem(key);
}

function flowOf(key: string): string {
  return key.slice(0, key.lastIndexOf("/"));
}

/** Makes a draft the one that this tab opens its flow with. */
export function chooseDraft(key: string): void {
  try {
    sessionStorage.setItem(flowOf(key), key);
  } catch {
    sessionStorage.removeItem(flowOf(key)); // The newest draft is opened instead.
  }
}

/** This tab's own draft of a flow. A tab that has not had the flow open, or has nothing else to show, gets the newest. */
export function draftToOpen(workspace: string, name: string, publishedText: string | undefined): Draft | undefined {
  const chosen = sessionStorage.getItem(flowOf(newKey(workspace, name)));
  const drafts = listDrafts(workspace).filter((draft) => draft.name === name);
  return drafts.find(({ key }) => key === chosen) ?? (chosen && publishedText !== undefined ? undefined : drafts[0]);
}
