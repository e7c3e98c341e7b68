import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/States";
import { Begin } from "./Begin";

const blank = {
  name: "",
  title: "Blank",
  description: "A start and an output, for you to fill in between.",
  text: `name: untitled
nodes:
  - name: Start
    start: {}
  - name: Done
    output: {}
edges:
  - {from: Start, to: Done}
`,
};

export function NewFlow({ onClose }: { onClose: () => void }): ReactNode {
  const query = useQuery({
    queryKey: ["starters"],
    queryFn: () => data(api.GET("/v1/starters")),
    staleTime: Infinity,
  });
  const starters = [blank, ...(query.data?.starters ?? [])];
  const [chosen, choose] = useState("");
  const { text = "" } = starters.find(({ name }) => name === chosen) ?? blank;
  return (
    <Dialog title="New flow" wide onClose={onClose}>
      <div className="flows-starters" role="radiogroup" aria-label="Start from">
        {starters.map(({ name = "", title, description }) => (
          <label key={name}>
            <input type="radio" name="starter" checked={name === chosen} onChange={() => choose(name)} />
            <strong>{title}</strong>
            <span className="muted small">{description}</span>
          </label>
        ))}
      </div>
      <Failure error={query.error} retry={query.refetch} />
      <Begin text={text} name={chosen} action="Create" />
    </Dialog>
  );
}
