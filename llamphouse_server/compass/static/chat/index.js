// What the chat and the accounts add to the shell.

// Each is [pattern, who, () => import(module), name of its exported page]. See shell/router.js.
export const routes = [];

// Entries for the navigation, such as { href: "chat", label: "Chat", icon: "chat" }.
export const links = (session) => [];

// Nodes for the foot of the navigation, such as the user's name and a button to sign out.
export const account = (session) => null;

// Nodes that stand above the form for an operator's key. Call `restart()` once signed in.
export const signIn = async (session) => null;
