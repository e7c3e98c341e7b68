import type { ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";

function Link({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

// Loading an image would tell its host whatever a model put in the address.
const components: Components = {
  a: Link,
  img: ({ src, alt }) => <Link href={src}>[image{alt ? `: ${alt}` : ""}]</Link>,
};

// Parsing more would hold up the page.
const longest = 50_000;

/** Text from a person or a model. HTML in it stays text, and an image becomes a link. */
export function Markdown({ text }: { text: string }): ReactNode {
  if (text.length > longest) return <pre>{text}</pre>;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[gfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
