// Keep Coding for OpenCode. `keep-coding install` rewrites this file while it starts with this line.
const setup = { host: "opencode", memory: false, autoInit: false };

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

// `keep-coding install` puts a launcher here when the program is not on PATH.
const LAUNCHERS = join(homedir(), ".local/share/keep-coding/bin");
const WATCHED_TOOLS = /^(write|edit|multiedit|patch|apply_patch|bash|task|keep_coding_.*)$/;

// Resolves to the reply, or to {} on any failure: a broken hook must not stop the agent.
function run(args, payload, cwd, seconds) {
  return new Promise((resolve) => {
    const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}${LAUNCHERS}` };
    const child = execFile("keep-coding", args, { cwd, env, timeout: seconds * 1000 }, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout).hookSpecificOutput ?? {});
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {});
    child.stdin?.end(JSON.stringify(payload));
  });
}

async function server({ directory }) {
  const sessions = new Map();

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, { brief: undefined, notes: [], usage: new Map() });
    return sessions.get(id);
  }

  // A subagent has a session of its own, but belongs to the conversation that started it.
  function identity(id) {
    const { parent } = session(id);
    return parent ? { session_id: identity(parent).session_id, agent_id: id } : { session_id: id };
  }

  // Token counts travel with whichever hook comes next.
  function hook(event, id, payload = {}, options = [], seconds = 10) {
    const { usage } = session(id);
    const body = { ...identity(id), cwd: directory, usage: Object.fromEntries(usage), ...payload };
    usage.clear();
    return run(["hook", event, "--host", setup.host, ...options], body, directory, seconds);
  }

  function memory(event, id, payload) {
    const body = { hook_event_name: event, session_id: id, cwd: directory, ...payload };
    return setup.memory ? run(["memory", "hook"], body, directory, 60) : {};
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      const options = setup.autoInit ? ["--auto-init"] : [];
      const [reply, recalled] = await Promise.all([
        hook("chat.message", sessionID, { prompt }, options, 600),
        memory("UserPromptSubmit", sessionID, { prompt }),
      ]);
      Object.assign(session(sessionID), { brief: reply.additionalContext ?? "", notes: [recalled.additionalContext] });
    },

    // OpenCode builds its system prompt afresh for each request, so the brief is kept and added each time.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      const state = session(sessionID);
      state.brief ??= (await hook("session.created", sessionID)).additionalContext ?? "";
      system.push(...[state.brief, ...state.notes].filter(Boolean));
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      session(sessionID).brief = undefined;
    },

    "tool.execute.before": async (input, output) => {
      if (!WATCHED_TOOLS.test(input.tool)) return;
      const reply = await hook("tool.execute.before", input.sessionID, { input, output });
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason);
    },

    // A command may have moved the project on, so the next request fetches the brief again.
    "tool.execute.after": async ({ tool, sessionID }) => {
      if (/^(bash|task|keep_coding_.*)$/.test(tool)) session(sessionID).brief = undefined;
    },

    // This lets a hook tell that the agent's shell called it.
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.KEEP_CODING_AGENT_SESSION = identity(sessionID).session_id;
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" || type === "session.updated") {
        session(properties.info.id).parent = properties.info.parentID;
      } else if (type === "message.updated" && properties.info.tokens) {
        const { id, sessionID, tokens } = properties.info;
        const counts = [tokens.input, tokens.output, tokens.reasoning, tokens.cache?.read, tokens.cache?.write];
        session(sessionID).usage.set(id, tokens.total ?? counts.reduce((sum, count) => sum + (count ?? 0), 0));
      } else if (type === "message.part.updated" && properties.part.type === "text") {
        session(properties.part.sessionID).lastText = properties.part.text;
      } else if (type === "session.idle") {
        const id = properties.sessionID;
        await hook("session.idle", id);
        await memory("Stop", id, { last_assistant_message: session(id).lastText });
      }
    },
  };
}

export default { id: `keep-coding-${setup.host}`, server };
