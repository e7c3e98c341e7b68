import { lazy, type ReactNode } from "react";
import { Route, Switch } from "wouter";
import { FlowList } from "./FlowList";
import "./flows.css";

const EditorPage = lazy(() => import("../editor"));

export default function Flows(): ReactNode {
  return (
    <Switch>
      <Route path="/flows/:name">{({ name }) => <EditorPage key={name} name={name.normalize("NFC")} />}</Route>
      <Route component={FlowList} />
    </Switch>
  );
}
