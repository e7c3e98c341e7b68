import { api, data, type Schema } from "../api/client";

export type Outcome = Schema["retrieval.IngestResult"];

// Base64 adds a third, so a file above the first size exceeds a server's default limit on a request.
const usualLimit = 12_000_000;
const browserLimit = 200 * 2 ** 20;
const tooLarge = "Send a file of this size with the command headrace kb ingest.";

/** The bytes as they are: the server works out the format and the encoding. */
function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("It cannot be read. If it is a folder, choose the files in it."));
    reader.readAsDataURL(file.slice());
  });
}

/** Stores one file. A failure is an outcome too, so that the other files go on. */
export async function ingest(name: string, file: File): Promise<Outcome> {
  if (file.size > browserLimit) return { status: "failed", message: tooLarge };
  try {
    const documents = [{ filename: file.name, data: await base64(file) }];
    const { results } = await data(api.POST("/v1/knowledgeBases/{name}:ingest", { params: { path: { name } }, body: { documents } }));
    const outcome = results![0]!;
    return { ...outcome, message: outcome.message?.replace(`${file.name}: `, "") };
  } catch (error) {
    const { message } = error as Error;
    return { status: "failed", message: file.size > usualLimit ? `${message}\n${tooLarge}` : message };
  }
}
