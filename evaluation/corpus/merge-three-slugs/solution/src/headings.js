import { slugify } from "./slug.js";

const toAnchor = (heading) => slugify(heading, { keepUnderscores: true });

export function anchors(headings) {
  const uses = new Map();
  return headings.map(toAnchor).map((anchor) => {
    uses.set(anchor, (uses.get(anchor) ?? 0) + 1);
    return uses.get(anchor) === 1 ? anchor : `${anchor}-${uses.get(anchor)}`;
  });
}
