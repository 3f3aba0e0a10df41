export function split(amount, weights) {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  if (total <= 0 || weights.some((weight) => weight < 0)) {
    throw new RangeError("weights must not be negative, and one must be positive");
  }
  if (amount < 0) return split(-amount, weights).map((share) => 0 - share);

  const shares = weights.map((weight) => Math.floor((amount * weight) / total));
  const leftOver = amount - shares.reduce((sum, share) => sum + share, 0);
  const loss = (index) => (amount * weights[index]) % total;
  const byLoss = [...weights.keys()].sort((a, b) => loss(b) - loss(a) || a - b);
  for (const index of byLoss.slice(0, leftOver)) shares[index] += 1;
  return shares;
}

export function balances(expenses) {
  const owed = new Map();
  const credit = (name, cents) => owed.set(name, (owed.get(name) ?? 0) + cents);
  for (const { payer, amount, weights } of expenses) {
    const names = Object.keys(weights).sort();
    const shares = split(
      amount,
      names.map((name) => weights[name]),
    );
    credit(payer, amount);
    names.forEach((name, index) => credit(name, -shares[index]));
  }
  return Object.fromEntries(owed);
}

export function settle(owed) {
  const people = Object.entries(owed).map(([name, cents]) => ({ name, cents }));
  const payments = [];
  for (const debtor of people) {
    for (const creditor of people) {
      const amount = Math.min(-debtor.cents, creditor.cents);
      if (amount <= 0) continue;
      payments.push({ from: debtor.name, to: creditor.name, amount });
      debtor.cents += amount;
      creditor.cents -= amount;
    }
  }
  return payments;
}
