import { lazy, type ReactNode } from "react";
import { Route, Switch } from "wouter";
import { RunList } from "./RunList";

// The list does without the canvas, which is large.
const RunPage = lazy(async () => ({ default: (await import("./RunPage")).RunPage }));

export default function Runs(): ReactNode {
  return (
    <Switch>
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      <Route component={RunList} />
    </Switch>
  );
}
