function cleanName(name) {
  let text = name
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
  text = text.replace(/[^a-z0-9]+/g, "-").slice(0, 40);
  return text.replace(/^-|-$/g, "");
}

export function uploadName(fileName) {
  const dot = fileName.lastIndexOf(".");
  if (dot <= 0) return cleanName(fileName);
  return cleanName(fileName.slice(0, dot)) + fileName.slice(dot).toLowerCase();
}
