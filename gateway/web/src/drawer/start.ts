import { api, data, type Schema, send } from "../api/client";
import { type FileRef, preview } from "../runs/values";
import type { Turn } from "./session";

export interface Submission {
  input: unknown;
  files: File[];
  secrets: Record<string, string>;
}

// A run that is refused and sent again uploads nothing twice.
const uploaded = new WeakMap<File, FileRef>();

async function upload(file: File): Promise<FileRef> {
  const earlier = uploaded.get(file);
  if (earlier) return earlier;
  const body = new FormData();
  body.append("file", file);
  const { id = "", name, media_type, size } = (await (await send("/v1/files", { method: "POST", body })).json()) as Schema["executor.File"];
  const stored = { file_id: id, name, media_type, size };
  uploaded.set(file, stored);
  return stored;
}

/** Runs a flow's text as it stands, without publishing it. */
export async function startTurn(text: string, session: string, { input, files, secrets }: Submission): Promise<Turn> {
  const stored = await Promise.all(files.map(upload));
  const body = { source: { text }, input, secrets, session_id: session, files: stored.map((file) => file.file_id) };
  const run = await data(api.POST("/v1/runs", { body }));
  const shown = preview(input, 2000);
  return { run: run.id ?? "", input: shown.cut ? `${shown.text}…` : shown.text, json: typeof input !== "string", files: stored };
}
