import { Compass, LogOut } from "lucide-react";
import { type ReactNode, Suspense } from "react";
import { Link, Redirect, useLocation } from "wouter";
import { setKey } from "../api/key";
import { type Role, useMe } from "../api/queries";
import { Empty, Loading } from "../ui/States";
import { sections } from "./pages";
import "./shell.css";

export function Shell(): ReactNode {
  const me = useMe();
  const [location] = useLocation();
  const shown = sections.filter(({ roles }) => me.role === "admin" || roles.includes(me.role as Role));
  const current = sections.find(({ path }) => `${location}/`.startsWith(`${path}/`));
  if (location === "/" && shown[0]) return <Redirect to={shown[0].path} replace />;
  return (
    <div className="shell">
      <nav aria-label="Sections">
        <img src="/assets/icon.svg" alt="Headrace" width={28} height={28} />
        {shown.map((section) => (
          <Link key={section.path} to={section.path} aria-current={section === current ? "page" : undefined}>
            <section.icon size={18} aria-hidden />
            {section.label}
          </Link>
        ))}
        <button className="icon" aria-label="Sign out" title={`Sign out ${me.name} of ${me.workspace}`} onClick={() => setKey(null)}>
          <LogOut size={16} />
        </button>
      </nav>
      <main>
        <Suspense fallback={<Loading />}>
          {current ? (
            <current.page />
          ) : (
            <Empty icon={Compass} title="There is no such page">
              <p>Choose a section from the menu.</p>
            </Empty>
          )}
        </Suspense>
      </main>
    </div>
  );
}
