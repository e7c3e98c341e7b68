import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { meQuery } from "../api/queries";
import { Loaded } from "../ui/States";
import { Shell } from "./Shell";

export function App(): ReactNode {
  return <Loaded query={useQuery(meQuery)}>{() => <Shell />}</Loaded>;
}
