import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { Field, Select } from "../resources/Field";
import { Failure } from "../ui/States";
import { Verdict } from "./Verdict";

const sides = { input: "Input", output: "Output" };

export function Trial({ names, name, onName }: { names: string[]; name: string; onName: (name: string) => void }): ReactNode {
  const [body, setBody] = useState({ text: "", apply_to: "input" as keyof typeof sides, query: "", context: "" });
  const check = useMutation({
    gcTime: 0,
    networkMode: "always",
    mutationFn: async () => {
      const sent = body.apply_to === "output" ? body : { text: body.text };
      return {
        name,
        text: body.text,
        result: await data(api.POST("/v1/guardrails/{name}:check", { params: { path: { name } }, body: sent })),
      };
    },
  });
  function area(label: string, field: "text" | "query" | "context", help?: string): ReactNode {
    return (
      <Field label={label} help={help}>
        {(control) => (
          <textarea
            {...control}
            name={field}
            required={field === "text"}
            rows={field === "text" ? 4 : 2}
            value={body[field]}
            onChange={({ target }) => setBody({ ...body, [field]: target.value })}
          />
        )}
      </Field>
    );
  }
  return (
    <section className="card stack" aria-label="Try a text">
      <h2>Try a text</h2>
      <form className="stack" onSubmit={(event) => (event.preventDefault(), check.mutate())}>
        {area("Text", "text")}
        {body.apply_to === "output" && area("Question", "query", "What the text answers, for a grounding rule.")}
        {body.apply_to === "output" && area("Sources", "context", "What the text should rest on, for a grounding rule or a judge.")}
        <div className="resource-controls">
          <Select label="Guardrail" options={Object.fromEntries(names.map((one) => [one, one]))} value={name} onChange={onName} />
          <Select label="Check it as" options={sides} value={body.apply_to} onChange={(apply_to) => setBody({ ...body, apply_to })} />
          <button className="primary" disabled={check.isPending}>
            Check
          </button>
        </div>
      </form>
      <Failure error={check.error} />
      {check.data?.name === name && <Verdict text={check.data.text} result={check.data.result} />}
    </section>
  );
}
