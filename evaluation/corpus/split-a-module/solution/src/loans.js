import { findBook } from "./catalogue.js";
import { fineFor, owed } from "./fines.js";
import { debts, loans } from "./tables.js";

const LOAN_DAYS = 14;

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
