import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, type Schema } from "../api/client";
import { type Definition, definitionsOf, everyPage } from "../api/definitions";

/** A knowledge base has a definition, contents, or both. */
export interface Base {
  name: string;
  definition?: Definition;
  contents?: Schema["retrieval.KnowledgeBase"];
}

/** Every query of this section starts with it. */
export const knowledge = "knowledge";

async function bases(): Promise<Base[]> {
  const [definitions, filled] = await Promise.all([
    definitionsOf("knowledge_base"),
    everyPage(
      (query) => api.GET("/v1/knowledgeBases", { params: { query } }),
      (page) => page.knowledge_bases,
    ),
  ]);
  const byName = new Map<string, Base>(definitions.map((definition) => [definition.name!, { name: definition.name!, definition }]));
  for (const contents of filled) byName.set(contents.name!, { ...byName.get(contents.name!), name: contents.name!, contents });
  return [...byName.values()].sort((a, b) => a.name.localeCompare(b.name));
}

export function useBases(): UseQueryResult<Base[]> {
  return useQuery({ queryKey: [knowledge], queryFn: bases });
}

export function counted(n: number | undefined, noun: string): string {
  return `${(n ?? 0).toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}
