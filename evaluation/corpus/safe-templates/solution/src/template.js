const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

export function compile(template) {
  const nodes = parse(template);
  return (data) => render(nodes, [data]);
}

function parse(template) {
  const open = [{ body: [] }];
  let line = 1;
  template.split(/\{\{(.*?)\}\}/s).forEach((piece, index) => {
    const block = open.at(-1);
    const into = block.otherwise ?? block.body;
    const tag = piece.trim();
    if (index % 2 === 0) {
      into.push({ kind: "text", text: piece });
    } else if (tag.startsWith("#")) {
      const [kind, name] = tag.slice(1).split(/\s+/);
      open.push({ kind, name, line, body: [] });
      into.push(open.at(-1));
    } else if (tag.startsWith("/")) {
      if (open.pop().kind !== tag.slice(1))
        throw new Error(`unexpected {{${tag}}} on line ${line}`);
    } else if (tag === "else") {
      block.otherwise = [];
    } else {
      into.push({ kind: tag.startsWith("&") ? "raw" : "escaped", name: tag.replace(/^&\s*/, "") });
    }
    line += piece.split("\n").length - 1;
  });
  if (open.length > 1) throw new Error(`the block on line ${open.at(-1).line} is not closed`);
  return open[0].body;
}

const has = (value, key) =>
  typeof value === "object" && value !== null && Object.hasOwn(value, key);

function lookUp(name, scopes) {
  if (name === ".") return scopes[0];
  const keys = name.split(".");
  const scope = scopes.find((each) => has(each, keys[0]));
  return keys.reduce((value, key) => (has(value, key) ? value[key] : undefined), scope);
}

function render(nodes, scopes) {
  return nodes.map((node) => renderOne(node, scopes)).join("");
}

function renderOne(node, scopes) {
  if (node.kind === "text") return node.text;
  const value = lookUp(node.name, scopes);
  if (node.kind === "if") {
    const holds = Array.isArray(value) ? value.length > 0 : value;
    return render(holds ? node.body : (node.otherwise ?? []), scopes);
  }
  if (node.kind === "each") {
    const items = Array.isArray(value) ? value : [];
    return items.map((item) => render(node.body, [item, ...scopes])).join("");
  }
  const text = String(value ?? "");
  return node.kind === "raw" ? text : text.replace(/[&<>"']/g, (found) => ESCAPES[found]);
}
