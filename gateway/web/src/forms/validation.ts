import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, data, type Schema } from "../api/client";

type Checked = Schema["registry.ValidateResponse"] & { text: string };

/** The server's verdict on a file, asked for when the typing pauses. Its `text` is the one that was checked. It lists the keys of the node `keysFor`. */
export function useValidation(text: string, enabled: boolean, keysFor?: string): UseQueryResult<Checked> {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 300);
    return () => clearTimeout(timer);
  }, [text]);
  return useQuery({
    queryKey: ["form-validation", settled, keysFor],
    queryFn: async ({ signal }) => ({
      ...(await data(
        api.POST("/v1/definitions:validate", { body: { sources: [{ text: settled }], keys_for: keysFor ? [keysFor] : [] }, signal }),
      )),
      text: settled,
    }),
    enabled,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
}
