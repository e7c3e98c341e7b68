import { Activity, BookOpen, Bot, ChartColumn, Inbox, KeyRound, type LucideIcon, Plug, ShieldCheck, Workflow } from "lucide-react";
import { type ComponentType, lazy } from "react";
import type { Role } from "../api/queries";

export interface Section {
  path: string;
  label: string;
  icon: LucideIcon;
  /** Who is shown it, beside admins. */
  roles: Role[];
  /** Gets every address under the path, and routes them itself. */
  page: ComponentType;
}

const readers: Role[] = ["editor", "viewer"];

export const sections: Section[] = [
  { path: "/flows", label: "Flows", icon: Workflow, roles: readers, page: lazy(() => import("../flows")) },
  { path: "/runs", label: "Runs", icon: Activity, roles: readers, page: lazy(() => import("../runs")) },
  { path: "/approvals", label: "Approvals", icon: Inbox, roles: [...readers, "approver"], page: lazy(() => import("../approvals")) },
  { path: "/knowledge", label: "Knowledge", icon: BookOpen, roles: readers, page: lazy(() => import("../knowledge")) },
  { path: "/guardrails", label: "Guardrails", icon: ShieldCheck, roles: readers, page: lazy(() => import("../guardrails")) },
  { path: "/agents", label: "Agents", icon: Bot, roles: readers, page: lazy(() => import("../agents")) },
  { path: "/connections", label: "Connections", icon: Plug, roles: readers, page: lazy(() => import("../connections")) },
  { path: "/keys", label: "Keys", icon: KeyRound, roles: [], page: lazy(() => import("../keys")) },
  { path: "/usage", label: "Usage", icon: ChartColumn, roles: readers, page: lazy(() => import("../usage")) },
];

export function sectionsFor(role: string | undefined): Section[] {
  return sections.filter(({ roles }) => role === "admin" || roles.includes(role as Role));
}
