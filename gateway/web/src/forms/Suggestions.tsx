import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo } from "react";
import { api, data } from "../api/client";
import { definitionsOf } from "../api/definitions";
import { getAt } from "../flow/document";
import { partsOf } from "../flow/file";
import { fieldsOf, listOf, textOf } from "../flow/values";
import { useForm } from "./context";
import { labelOf } from "./labels";

const needNoDocument: Record<string, string[]> = { guardrail: ["pii", "secrets"] };

async function published(kind: string): Promise<string[]> {
  if (kind === "model") return (await data(api.GET("/v1/models:list"))).models;
  if (kind === "knowledge_base") {
    const { knowledge_bases = [] } = await data(api.GET("/v1/knowledgeBases", { params: { query: { page_size: 1000 } } }));
    return knowledge_bases.map(({ name }) => name!);
  }
  return (await definitionsOf(kind)).map(({ name }) => name!);
}

function inFile(text: string, kind: string): string[] {
  const siblings = partsOf(text).flatMap((part) => (part.kind === kind ? [part.name] : []));
  const agents = kind === "agent" ? listOf(getAt(text, ["agents"])).map((agent) => textOf(fieldsOf(agent).name)) : [];
  return [...agents, ...siblings.filter((name) => name !== getAt(text, ["name"]))];
}

/** The names that a field may give, loaded once it is `wanted`. Any other may be typed, such as `greet@prod`. */
export function Suggestions({ id, kind, wanted }: { id: string; kind: string; wanted: boolean }): ReactNode {
  const { text } = useForm();
  const query = useQuery({ queryKey: ["names", kind], queryFn: () => published(kind), enabled: wanted, staleTime: 5_000 });
  const own = useMemo(() => (wanted ? inFile(text, kind) : []), [wanted, text, kind]);
  const names = [...new Set([...own, ...(query.data ?? []), ...(needNoDocument[kind] ?? [])])].filter(Boolean);
  const next = kind === "model" ? "Add a connection to a provider, or type a name." : "Publish one first, or type its name.";
  return (
    <>
      <datalist id={id}>
        {names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {query.error && <small>The names could not be listed, so type one. {query.error.message}</small>}
      {query.isSuccess && names.length === 0 && <small>{`There is no ${labelOf(kind).toLowerCase()} yet. ${next}`}</small>}
    </>
  );
}
