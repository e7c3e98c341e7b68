import { type Schema, send } from "../api/client";

export type Outcome = Schema["retrieval.IngestResult"];

/** Stores one file. A failure is an outcome too, so that the other files go on. */
export async function ingest(name: string, file: File): Promise<Outcome> {
  try {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => Promise.reject(new Error("It cannot be read. If it is a folder, choose the files in it.")));
    const body = new FormData();
    // A slice has no media type: the server works out the format and the encoding from the bytes and the name.
    body.append("file", file.slice(), file.name);
    // A form changes some characters of a file's name, so the id goes beside it.
    const path = `/v1/knowledgeBases/${encodeURIComponent(name)}:upload?${new URLSearchParams({ id: file.name })}`;
    const { results } = (await (await send(path, { method: "POST", body })).json()) as Schema["retrieval.IngestResponse"];
    const outcome = results![0]!;
    return { ...outcome, message: outcome.message?.replace(`${file.name}: `, "") };
  } catch (error) {
    return { status: "failed", message: (error as Error).message };
  }
}
