import { resetCatalogue } from "./catalogue.js";
import { resetFines } from "./fines.js";
import { loans } from "./tables.js";

export { addBook, findBook, withdrawBook } from "./catalogue.js";
export { dailyFine, owed, pay, setDailyFine } from "./fines.js";
export { giveBack, isOnLoan, lend } from "./loans.js";

export function reset() {
  resetCatalogue();
  resetFines();
  loans.clear();
}
