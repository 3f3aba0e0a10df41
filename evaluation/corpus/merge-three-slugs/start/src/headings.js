const toAnchor = (heading) =>
  heading
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, "-")
    .replace(/^-|-$/g, "");

export function anchors(headings) {
  const uses = new Map();
  return headings.map(toAnchor).map((anchor) => {
    uses.set(anchor, (uses.get(anchor) ?? 0) + 1);
    return uses.get(anchor) === 1 ? anchor : `${anchor}-${uses.get(anchor)}`;
  });
}
