import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";

export function Loading(): ReactNode {
  return (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}

/** Nothing to show yet. The children say what to do next. */
export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <Icon size={32} aria-hidden />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

function advice(error: Error): string {
  const status = error instanceof ApiError ? error.status : undefined;
  if (status === 0 || status === 503) return "Check that the server is running, then try again.";
  if (status === 401) return "Sign out, and sign in with another key.";
  if (status === 403) return "Ask an admin of this workspace for a key with that role.";
  if (status === 404) return "It may have been deleted, or belong to another workspace. Go back to the list.";
  if (status === 429) return "Wait a moment, then try again.";
  return status !== undefined && status >= 500 ? "Try again. If it lasts, give this message to whoever runs the server." : "";
}

/** A failure, with what to do about it. It shows nothing without an error. */
export function Failure({ error, retry }: { error: Error | null | undefined; retry?: () => unknown }): ReactNode {
  if (!error) return null;
  return (
    <div className="notice bad" role="alert">
      <CircleAlert size={16} aria-hidden />
      <div>
        <p>{error.message}</p>
        <p className="muted">{advice(error)}</p>
      </div>
      {retry && <button onClick={() => retry()}>Try again</button>}
    </div>
  );
}

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Shows a query's data once it is there, and until then that it loads or why it failed. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }): ReactNode {
  return (
    <>
      <Failure error={query.error} retry={query.refetch} />
      {query.data !== undefined ? children(query.data) : !query.error && <Loading />}
    </>
  );
}

export function More({ query }: { query: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage: () => unknown } }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <button className="more" disabled={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
      Show more
    </button>
  );
}
