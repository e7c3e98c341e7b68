import { useQuery, useQueryClient } from "@tanstack/react-query";
import { CircleUser, LogOut, Menu } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { Link } from "wouter";
import { api, data } from "../api/client";
import { useMe } from "../api/queries";
import { type Section, sectionsFor } from "./pages";
import { signOut } from "./session";
import { ThemeSwitch } from "./ThemeSwitch";

/** How many sections a phone's bar holds. The others are in its menu. */
const inBar = 4;
const mostCounted = 99;

function WaitingCount(): ReactNode {
  const mutations = useQueryClient().getMutationCache();
  const { data: page, refetch } = useQuery({
    queryKey: ["approvals", "count"],
    queryFn: () => data(api.GET("/v1/approvals", { params: { query: { page_size: mostCounted } } })),
    refetchInterval: 10_000,
  });
  // A decision, or a run that was started or cancelled here, changes the count at once.
  useEffect(
    () => mutations.subscribe((event) => event.type === "updated" && event.action.type === "success" && refetch()),
    [mutations, refetch],
  );
  if (!page?.approvals?.length) return null;
  const count = `${page.approvals.length}${page.next_page_token ? "+" : ""}`;
  return (
    <span className="shell-count" role="img" aria-label={`${count} waiting`}>
      {count}
    </span>
  );
}

/** A rail on a wide screen, and a bar with a menu on a phone. */
export function Navigation({ current }: { current?: Section }): ReactNode {
  const me = useMe();
  const shown = sectionsFor(me.role);
  const menu = useRef<HTMLDivElement>(null);
  const menuId = useId();
  const link = (section: Section, className?: string): ReactNode => (
    <Link
      key={section.path}
      to={section.path}
      className={className}
      aria-current={section === current ? "page" : undefined}
      onClick={() => menu.current?.hidePopover()}
    >
      <section.icon size={18} aria-hidden />
      {section.label}
      {section.path === "/approvals" && <WaitingCount />}
    </Link>
  );
  const folded = shown.slice(inBar);
  return (
    <nav className="shell-nav" aria-label="Sections">
      <img className="wide-only" src="/assets/icon.svg" alt="Headrace" width={28} height={28} />
      {shown.map((section) => link(section, folded.includes(section) ? "shell-item wide-only" : "shell-item"))}
      <button className="shell-item shell-account wide-only" popoverTarget={menuId} aria-label={`Account: ${me.name} in ${me.workspace}`}>
        <CircleUser size={18} aria-hidden />
        <strong>{me.name}</strong>
        <span>{me.workspace}</span>
      </button>
      <button className="shell-item shell-narrow" popoverTarget={menuId} aria-current={current && folded.includes(current)}>
        <Menu size={18} aria-hidden />
        Menu
      </button>
      <div ref={menu} id={menuId} popover="auto" className="shell-menu">
        {folded.length > 0 && <div className="shell-folded shell-narrow">{folded.map((section) => link(section, "shell-item"))}</div>}
        <dl>
          <dt>Signed in as</dt>
          <dd>{me.name}</dd>
          <dt>Workspace</dt>
          <dd>{me.workspace}</dd>
          <dt>Role</dt>
          <dd>{me.role}</dd>
        </dl>
        <ThemeSwitch />
        <button onClick={signOut}>
          <LogOut size={14} aria-hidden />
          Sign out
        </button>
        <p className="row small">
          <a href="/openapi.json" target="_blank">
            API description
          </a>
          <a href="/assets/licenses.txt" target="_blank">
            Third-party licences
          </a>
        </p>
      </div>
    </nav>
  );
}
