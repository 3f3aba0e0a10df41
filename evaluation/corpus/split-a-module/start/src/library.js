const LOAN_DAYS = 14;
const books = new Map();
const loans = new Map();
const debts = new Map();
let nextId = 1;

export let dailyFine = 10;

export function addBook(title) {
  books.set(nextId, { id: nextId, title });
  return nextId++;
}

export function findBook(id) {
  return books.has(id) ? { ...books.get(id), available: !isOnLoan(id) } : null;
}

export function withdrawBook(id) {
  if (isOnLoan(id)) throw new Error("on loan");
  return books.delete(id);
}

export const isOnLoan = (id) => loans.has(id);

export function lend(id, reader, day) {
  if (!findBook(id)?.available) throw new Error("not available");
  if (owed(reader, day) > 0) throw new Error("fines are due");
  loans.set(id, { reader, due: day + LOAN_DAYS });
}

export function giveBack(id, day) {
  const loan = loans.get(id);
  if (!loan) throw new Error("not on loan");
  debts.set(loan.reader, (debts.get(loan.reader) ?? 0) + fineFor(loan, day));
  loans.delete(id);
}

const fineFor = (loan, day) => Math.max(0, day - loan.due) * dailyFine;

export function owed(reader, day) {
  const open = [...loans.values()].filter((loan) => loan.reader === reader);
  return open.reduce((sum, loan) => sum + fineFor(loan, day), debts.get(reader) ?? 0);
}

export function pay(reader, amount) {
  debts.set(reader, (debts.get(reader) ?? 0) - amount);
}

export function setDailyFine(cents) {
  dailyFine = cents;
}

export function reset() {
  for (const table of [books, loans, debts]) table.clear();
  nextId = 1;
  dailyFine = 10;
}
