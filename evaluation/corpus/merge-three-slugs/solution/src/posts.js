import { slugify } from "./slug.js";

export const postUrl = (year, title) =>
  `/${year}/${slugify(title, { spellAnd: true, limit: 40 }) || "post"}`;
