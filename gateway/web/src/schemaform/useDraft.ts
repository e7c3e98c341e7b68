import { useState } from "react";
import { toJson } from "../api/json";

/** Keeps what is being typed, which may not be a value yet, until the value is changed from outside. */
export function useDraft<Draft>(value: unknown, draftOf: (value: unknown) => Draft): [Draft, (draft: Draft, value: unknown) => void] {
  const json = toJson(value);
  const [held, setHeld] = useState(() => ({ json, draft: draftOf(value) }));
  if (held.json !== json) setHeld({ json, draft: draftOf(value) });
  return [held.draft, (draft, meant) => setHeld({ json: toJson(meant), draft })];
}
