import { slugify } from "./slug.js";

const cleanName = (name) => slugify(name, { form: "NFD", limit: 40, trimAfterCut: true });

export function uploadName(fileName) {
  const dot = fileName.lastIndexOf(".");
  if (dot <= 0) return cleanName(fileName);
  return cleanName(fileName.slice(0, dot)) + fileName.slice(dot).toLowerCase();
}
