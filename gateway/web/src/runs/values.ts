import { asText } from "../api/json";
import { isFields } from "../flow/values";

/** The start of a value as text. The work depends on `most`, not on the value's size. */
export function preview(value: unknown, most: number): { text: string; cut: boolean } {
  let left = most + 1;
  function prune(part: unknown): unknown {
    left -= 1;
    if (typeof part === "string") {
      const kept = part.slice(0, Math.max(left + 1, 0));
      left -= kept.length;
      return kept;
    }
    if (Array.isArray(part)) {
      const items: unknown[] = [];
      for (let i = 0; i < part.length && left > 0; i++) items.push(prune(part[i]));
      return items;
    }
    if (!isFields(part)) return part;
    const entries: [string, unknown][] = [];
    for (const key in part) {
      if (left <= 0) break;
      entries.push([prune(key) as string, prune(part[key])]);
    }
    return Object.fromEntries(entries);
  }
  const text = value === null ? "null" : asText(prune(value));
  return { text: text.slice(0, most), cut: text.length > most };
}

export interface FileRef {
  file_id: string;
  name?: string;
  media_type?: string;
  size?: number;
}

const mostVisits = 20_000;
const mostFiles = 50;

/** The stored files that a value refers to, each once. */
export function filesIn(value: unknown): FileRef[] {
  const found = new Map<string, FileRef>();
  const queue = [value];
  for (let i = 0; i < queue.length && found.size < mostFiles; i++) {
    const part = queue[i];
    if (isFields(part) && typeof part.file_id === "string" && typeof part.media_type === "string") {
      const { file_id, name, media_type, size } = part;
      found.set(file_id, {
        file_id,
        media_type,
        name: typeof name === "string" ? name : undefined,
        size: typeof size === "number" ? size : undefined,
      });
    } else if (Array.isArray(part) || isFields(part)) {
      queue.push(...(Array.isArray(part) ? part : Object.values(part)).slice(0, mostVisits - queue.length));
    }
  }
  return [...found.values()];
}
