export const books = new Map();
export const loans = new Map();
export const debts = new Map();
