import { dailyFine, owed } from "./library.js";

export const notice = (reader, day) => `${reader} owes ${owed(reader, day)}, at ${dailyFine} a day`;
