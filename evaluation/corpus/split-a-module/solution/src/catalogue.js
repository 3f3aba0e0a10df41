import { books, loans } from "./tables.js";

let nextId = 1;

export function addBook(title) {
  books.set(nextId, { id: nextId, title });
  return nextId++;
}

export function findBook(id) {
  return books.has(id) ? { ...books.get(id), available: !loans.has(id) } : null;
}

export function withdrawBook(id) {
  if (loans.has(id)) throw new Error("on loan");
  return books.delete(id);
}

export function resetCatalogue() {
  books.clear();
  nextId = 1;
}
