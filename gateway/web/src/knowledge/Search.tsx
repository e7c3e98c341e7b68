import { useMutation } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { Field } from "../resources/Field";
import { initialValue, SchemaForm } from "../schemaform";
import { Literal } from "../ui/Literal";
import { Empty, Failure } from "../ui/States";
import { Passage } from "./Passage";

const settings = {
  type: "object",
  properties: {
    mode: { title: "Mode", enum: ["keyword", "vector", "hybrid"], description: "If not set, hybrid where there is an embedding model." },
    top_k: { title: "Results", type: "integer", minimum: 1, maximum: 1000, default: 4 },
    min_score: { title: "Lowest score", type: "number", minimum: 0, maximum: 1, description: "From 0 to 1." },
    filter: { title: "Filter", type: "object", description: 'Metadata that a chunk must have, such as {"team": "billing"}.' },
  },
};

export function Search({ name, onOpen }: { name: string; onOpen: (id: string) => void }): ReactNode {
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState(() => initialValue(settings));
  const search = useMutation({
    networkMode: "always",
    mutationFn: () => {
      const body = { ...(chosen as object), query };
      return data(api.POST("/v1/knowledgeBases/{name}:search", { params: { path: { name } }, body }));
    },
  });
  const results = search.data?.results ?? [];
  return (
    <>
      <form className="card stack knowledge-search" onSubmit={(event) => (event.preventDefault(), search.mutate())}>
        <div className="knowledge-query">
          <Field label="Query">
            {(control) => <input {...control} type="search" required value={query} onChange={({ target }) => setQuery(target.value)} />}
          </Field>
          <button className="primary" disabled={search.isPending}>
            Search
          </button>
        </div>
        <SchemaForm schema={settings} value={chosen} onChange={setChosen} />
      </form>
      <Failure error={search.error} />
      {search.data && results.length === 0 && (
        <Empty icon={SearchX} title="Nothing was found">
          <p>Try other words, a lower score, or no filter.</p>
        </Empty>
      )}
      <ol className="knowledge-passages" aria-label="Passages">
        {results.map(({ document_id = "", title, score, text, metadata }, index) => (
          <Passage
            key={index}
            text={text}
            metadata={metadata}
            heading={
              <>
                <button className="knowledge-open" onClick={() => onOpen(document_id)}>
                  <Literal text={document_id} />
                </button>
                <span className="muted grow">{title && <Literal text={title} />}</span>
                <span className="badge accent">Score {Number(score).toFixed(3)}</span>
              </>
            }
          />
        ))}
      </ol>
    </>
  );
}
