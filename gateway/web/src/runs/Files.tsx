import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { send } from "../api/client";
import { download } from "../ui/download";
import { Failure } from "../ui/States";
import type { FileRef } from "./values";

// A blob: address has the console's origin, so only types that cannot hold a script keep their own.
const pictures = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"];
const largestPicture = 20 << 20;

/** Has the browser download a blob, under a type that it never opens as a page. */
export function save(blob: Blob, name: string): void {
  download(name, new Blob([blob], { type: "application/octet-stream" }));
}

async function content(id: string, signal?: AbortSignal): Promise<Blob> {
  return (await send(`/v1/files/${encodeURIComponent(id)}`, { signal })).blob();
}

function Picture({ id, type, name }: { id: string; type: string; name: string }): ReactNode {
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    const stop = new AbortController();
    content(id, stop.signal).then(
      (blob) => {
        if (stop.signal.aborted) return;
        const made = URL.createObjectURL(new Blob([blob], { type }));
        stop.signal.addEventListener("abort", () => URL.revokeObjectURL(made));
        setAddress(made);
      },
      // The button beside it says why, if it is pressed.
      () => setAddress(undefined),
    );
    return () => stop.abort();
  }, [id, type]);
  return address && <img src={address} alt={name} onError={() => setAddress(undefined)} />;
}

function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function StoredFile({ file }: { file: FileRef }): ReactNode {
  const name = file.name || file.file_id;
  const type = file.media_type ?? "";
  const fetching = useMutation({ networkMode: "always", mutationFn: async () => save(await content(file.file_id), name) });
  return (
    <li>
      {pictures.includes(type) && (file.size ?? 0) <= largestPicture && <Picture id={file.file_id} type={type} name={name} />}
      <button aria-label={`Download ${name}`} disabled={fetching.isPending} onClick={() => fetching.mutate()}>
        <Download size={14} aria-hidden />
        <span className="run-clip">{name}</span>
        {file.size !== undefined && <span className="muted small">{size(file.size)}</span>}
      </button>
      <Failure error={fetching.error} />
    </li>
  );
}

export function Files({ files }: { files: FileRef[] }): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul className="run-files" aria-label="Files">
      {files.map((file) => (
        <StoredFile key={file.file_id} file={file} />
      ))}
    </ul>
  );
}
