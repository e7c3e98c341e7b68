import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { useMay } from "../api/queries";
import { Remove } from "../resources/Remove";
import { dollars } from "../ui/format";
import { Loaded } from "../ui/States";
import { Time } from "../ui/Time";
import { type Budget, BudgetDialog, budgetPeriods } from "./BudgetDialog";

function Spent({ budget: { spent = 0, limit = 0, period } }: { budget: Budget }): ReactNode {
  const share = limit > 0 ? Math.min(1, spent / limit) : 1;
  return (
    <>
      {dollars(spent)} of {dollars(limit)} {budgetPeriods[period as keyof typeof budgetPeriods].toLowerCase()}
      <div className={`usage-meter ${share >= 1 ? "bad" : share >= 0.8 ? "warn" : "accent"}`}>
        <div style={{ width: `${100 * share}%` }} />
      </div>
    </>
  );
}

export function Budgets(): ReactNode {
  const query = useQuery({ queryKey: ["budgets"], queryFn: () => data(api.GET("/v1/budgets")) });
  const [editing, setEditing] = useState<{ budget?: Budget }>();
  const maySet = useMay("admin");
  function row(budget: Budget): ReactNode {
    const what = `the budget of ${budget.key || "the workspace"}`;
    return (
      <tr key={budget.key ?? ""}>
        <td className="resource-name">{budget.key || "Whole workspace"}</td>
        <td>
          <Spent budget={budget} />
        </td>
        <td className="wide-only muted">{budget.reset_time ? <Time at={budget.reset_time} /> : "Never"}</td>
        <td className="resource-actions">
          {maySet && (
            <>
              <button className="icon" aria-label={`Change ${what}`} title="Change" onClick={() => setEditing({ budget })}>
                <Pencil size={16} />
              </button>
              <Remove
                verb="Remove"
                what={what}
                remove={() => api.DELETE("/v1/budgets", { params: { query: { key: budget.key } } })}
                onDone={query.refetch}
              >
                It no longer limits calls to models.
              </Remove>
            </>
          )}
        </td>
      </tr>
    );
  }
  return (
    <section className="stack" aria-label="Budgets">
      <div className="row">
        <h2 className="grow">Budgets</h2>
        {maySet && (
          <button onClick={() => setEditing({})}>
            <Plus size={16} aria-hidden /> Set a budget
          </button>
        )}
      </div>
      <Loaded query={query}>
        {({ budgets = [] }) =>
          budgets.length === 0 ? (
            <p className="card muted">
              Spending is not limited. {maySet ? "Set" : "An admin can set"} a budget for the workspace or for one key.
            </p>
          ) : (
            <div className="card">
              <table className="resource-table">
                <thead>
                  <tr>
                    <th>For</th>
                    <th>Spent</th>
                    <th className="wide-only">Starts again</th>
                    <th aria-label="Actions" />
                  </tr>
                </thead>
                <tbody>{budgets.map(row)}</tbody>
              </table>
            </div>
          )
        }
      </Loaded>
      {editing && <BudgetDialog budget={editing.budget} onSaved={query.refetch} onClose={() => setEditing(undefined)} />}
    </section>
  );
}
