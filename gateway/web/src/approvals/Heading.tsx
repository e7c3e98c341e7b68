import { useQuery } from "@tanstack/react-query";
import { Link2 } from "lucide-react";
import { type ReactNode, useEffect, useReducer } from "react";
import { Link } from "wouter";
import { api, data } from "../api/client";
import { useMay } from "../api/queries";
import { Literal } from "../ui/Literal";
import { Time } from "../ui/Time";
import type { Approval } from "./queries";

/** Who asks, since when and until when. Its height never changes. */
export function Heading({ approval }: { approval: Approval }): ReactNode {
  const id = approval.run_id ?? "";
  const { data: flow } = useQuery({
    queryKey: ["flow of run", id],
    queryFn: async () => (await data(api.GET("/v1/runs/{id}", { params: { path: { id } } }))).flow ?? "",
    staleTime: Infinity,
  });
  const seesRuns = useMay("editor", "viewer");
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 15_000);
    return () => clearInterval(timer);
  }, []);
  return (
    <header className="approval-heading">
      <div className="grow">
        <h2>
          <Literal text={approval.node} />
        </h2>
        <p className="muted small">{seesRuns ? <Link to={`~/runs/${id}`}>{flow || "Run"}</Link> : flow || "Run"}</p>
        <p className="muted small">
          Asked <Time at={approval.create_time} />
          {approval.state === "PENDING" && approval.expire_time && (
            <span className="approval-expiry">
              {" "}
              · expires <Time at={approval.expire_time} />
            </span>
          )}
        </p>
      </div>
      <Link className="button" to={`~/approvals/${approval.id}`} aria-label="Link to this approval" title="Link to this approval">
        <Link2 size={16} />
      </Link>
    </header>
  );
}
