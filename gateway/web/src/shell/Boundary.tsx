import { RefreshCw, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Empty } from "../ui/States";

/** How Chromium and Firefox, Safari, and Vite's loader say that a part of the console could not be fetched. */
const missingPart = /dynamically imported module|Importing a module script failed|Unable to preload CSS/;

interface Props {
  /** A change of it gives the children another try. */
  address?: string;
  children: ReactNode;
}

/** Keeps a page that fails from blanking the console. */
export class Boundary extends Component<Props, { message?: string }> {
  state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: error instanceof Error ? error.message : String(error) };
  }

  componentDidUpdate(before: Props, was: { message?: string }): void {
    if (was.message !== undefined && before.address !== this.props.address) this.setState({ message: undefined });
  }

  render(): ReactNode {
    const { message } = this.state;
    if (message === undefined) return this.props.children;
    const gone = missingPart.test(message);
    return (
      <div className="page" role="alert">
        <Empty icon={gone ? RefreshCw : TriangleAlert} title={gone ? "This page could not be loaded" : "This page ran into an error"}>
          <p>
            {gone
              ? "The server has been upgraded, or cannot be reached. Reload to get the current console."
              : "Reload to go on. If it happens again, report this message:"}
          </p>
          {!gone && <pre>{message}</pre>}
          <button className="primary" onClick={() => location.reload()}>
            Reload
          </button>
        </Empty>
      </div>
    );
  }
}
