import { debts, loans } from "./tables.js";

export let dailyFine = 10;

export const fineFor = (loan, day) => Math.max(0, day - loan.due) * dailyFine;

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

export function resetFines() {
  debts.clear();
  dailyFine = 10;
}
