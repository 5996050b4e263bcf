// The operator's pages, each loaded when it is first opened.

const page = (pattern, file, name) => [pattern, "operator", () => import(`./${file}.js`), name];

export const routes = [
  page("", "overview", "overview"),
  page("agents", "agents", "agents"),
  page("agents/:id", "agents", "agent"),
  page("threads", "threads", "threads"),
  page("threads/:id", "threads", "thread"),
  page("runs", "runs", "runs"),
  page("runs/:id", "run", "run"),
  page("compare", "run", "compare"),
  page("approvals", "inbox", "approvals"),
  page("tools", "inbox", "toolFiles"),
  page("keys", "keys", "keys"),
];

export const links = () => [
  { href: "./", label: "Overview", icon: "overview" },
  { href: "agents", label: "Agents", icon: "agent" },
  { href: "threads", label: "Threads", icon: "thread" },
  { href: "runs", label: "Runs", icon: "run" },
  { href: "approvals", label: "Approvals", icon: "approval" },
  { href: "tools", label: "Tool files", icon: "tool" },
  { href: "keys", label: "Keys", icon: "key" },
];
