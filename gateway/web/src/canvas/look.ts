import {
  BookA,
  BookOpen,
  Bot,
  Box,
  Braces,
  Brain,
  Calculator,
  Clock,
  CloudUpload,
  Code,
  Combine,
  Construction,
  Database,
  FileInput,
  FileText,
  Flag,
  FolderOpen,
  Funnel,
  Gauge,
  GitFork,
  Globe,
  GraduationCap,
  Hourglass,
  Image,
  ListOrdered,
  ListTree,
  type LucideIcon,
  Merge,
  MessageSquare,
  Network,
  Play,
  Plug,
  Repeat,
  Scissors,
  Search,
  ShieldCheck,
  Signpost,
  Sparkles,
  Split,
  SquareTerminal,
  Table,
  UserCheck,
  Users,
  Variable,
  Workflow,
  Wrench,
} from "lucide-react";
import type { Catalog } from "../flow/graph";

const icons = new Map<string, LucideIcon>(
  Object.entries({
    start: Play,
    output: Flag,
    transform: Braces,
    condition: Split,
    if_else: GitFork,
    router: Signpost,
    merge: Merge,
    filter: Funnel,
    unsupported: Construction,
    iteration: ListOrdered,
    loop: Repeat,
    subflow: Workflow,
    approval: UserCheck,
    set: Variable,
    reply: MessageSquare,
    wait: Hourglass,
    http: Globe,
    calculator: Calculator,
    current_time: Clock,
    embed: Combine,
    generate_image: Image,
    mcp: Plug,
    web_search: Search,
    s3_upload: CloudUpload,
    memory: Brain,
    task_visualization: Network,
    load_document: FileText,
    list_files: FolderOpen,
    split_text: Scissors,
    ingest: FileInput,
    glossary: BookA,
    confidence_score: Gauge,
    supervisor: Users,
    task_decomposer: ListTree,
    hierarchical_decomposer: ListTree,
    sql: Database,
    sql_agent: Database,
    csv_agent: Table,
    code: Code,
    code_interpreter: SquareTerminal,
    skills: GraduationCap,
  }),
);

/** A kind without an icon takes its category's, so a new one needs no code here. */
const categories = new Map<string, { colour: string; icon: LucideIcon }>([
  ["Logic and data", { colour: "logic", icon: Box }],
  ["Models", { colour: "models", icon: Sparkles }],
  ["Agents", { colour: "agents", icon: Bot }],
  ["Control", { colour: "control", icon: Workflow }],
  ["Tools", { colour: "tool", icon: Wrench }],
  ["Knowledge", { colour: "knowledge", icon: BookOpen }],
  ["Safety", { colour: "safety", icon: ShieldCheck }],
]);

export function categoryOf(kind: string, catalog: Catalog): string {
  return catalog.kinds?.find(({ name }) => name === kind)?.category ?? "";
}

export function categoryRank(category: string): number {
  return categories.has(category) ? [...categories.keys()].indexOf(category) : categories.size;
}

export function lookOf(kind: string, category: string): { Icon: LucideIcon; className: string } {
  const look = categories.get(category);
  return { Icon: icons.get(kind) ?? look?.icon ?? Box, className: `canvas-${look?.colour ?? "other"}` };
}
