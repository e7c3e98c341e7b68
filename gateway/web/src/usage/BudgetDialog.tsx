import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, type Schema } from "../api/client";
import { everyPage } from "../api/definitions";
import { Field, Select } from "../resources/Field";
import { SchemaForm } from "../schemaform";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/States";

export type Budget = Schema["model.Budget"];

export const budgetPeriods = { day: "A day", week: "A week", month: "A month", total: "In total" };
const limitSchema = { title: "Limit in US dollars", type: "number", minimum: 0, description: "0 refuses every call that costs anything." };

/** Changes a budget, or makes one if it is given none. */
export function BudgetDialog({ budget, onSaved, onClose }: { budget?: Budget; onSaved: () => unknown; onClose: () => void }): ReactNode {
  const [key, setKey] = useState(budget?.key ?? "");
  const [limit, setLimit] = useState<unknown>(budget && (budget.limit ?? 0));
  const [period, setPeriod] = useState((budget?.period ?? "month") as keyof typeof budgetPeriods);
  const { data: keys } = useQuery({
    queryKey: ["every key"],
    queryFn: () =>
      everyPage(
        (query) => api.GET("/v1/keys", { params: { query } }),
        (page) => page.keys,
      ),
  });
  const save = useMutation({
    networkMode: "always",
    mutationFn: () => api.POST("/v1/budgets", { body: { key: key.trim(), limit: Number(limit), period } }),
    onSuccess: () => (onClose(), onSaved()),
  });
  return (
    <Dialog title="Set a budget" onClose={onClose}>
      <form className="stack" onSubmit={(event) => (event.preventDefault(), save.mutate())}>
        <Field label="Key" help="Leave it empty for the whole workspace. This replaces any budget that it has.">
          {(control) => (
            <>
              <input
                {...control}
                list={`${control.id}-keys`}
                readOnly={!!budget}
                value={key}
                onChange={({ target }) => setKey(target.value)}
              />
              <datalist id={`${control.id}-keys`}>
                {keys?.map(({ name }) => (
                  <option key={name} value={name} />
                ))}
              </datalist>
            </>
          )}
        </Field>
        <SchemaForm schema={limitSchema} value={limit} onChange={setLimit} />
        <Select
          label="For"
          help="Periods are in UTC, and a week starts on Monday."
          options={budgetPeriods}
          value={period}
          onChange={setPeriod}
        />
        <Failure error={save.error} />
        <div className="row end">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button className="primary" disabled={save.isPending}>
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}
