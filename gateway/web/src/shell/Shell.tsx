import { Compass } from "lucide-react";
import { type ReactNode, Suspense } from "react";
import { Redirect, useLocation } from "wouter";
import { useMe } from "../api/queries";
import { Empty, Loading } from "../ui/States";
import { Boundary } from "./Boundary";
import { Navigation } from "./Navigation";
import { sections, sectionsFor } from "./pages";

export function Shell(): ReactNode {
  const [first] = sectionsFor(useMe().role);
  const [location] = useLocation();
  const current = sections.find(({ path }) => `${location}/`.startsWith(`${path}/`));
  if (location === "/" && first) return <Redirect to={first.path} replace />;
  return (
    <div className="shell">
      <Navigation current={current} />
      <main>
        <Boundary address={location}>
          <Suspense fallback={<Loading />}>
            {current ? (
              <current.page />
            ) : (
              <div className="page">
                <Empty icon={Compass} title="There is no such page">
                  <p>Choose a section from the menu.</p>
                </Empty>
              </div>
            )}
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}
