const trim = (text) => text.replace(/^-|-$/g, "");

export function slugify(text, options = {}) {
  const {
    form = "NFKD",
    spellAnd = false,
    keepUnderscores = false,
    limit = Infinity,
    trimAfterCut = false,
  } = options;
  let plain = text
    .normalize(form)
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
  if (spellAnd) plain = plain.replace(/&/g, " and ");
  const dashed = plain.replace(keepUnderscores ? /[^a-z0-9_]+/g : /[^a-z0-9]+/g, "-");
  return trimAfterCut ? trim(dashed.slice(0, limit)) : trim(dashed).slice(0, limit);
}
