import { failure } from "./store.js";

export async function transfer(store, from, to, amount) {
  const source = await store.get(from);
  if (source.balance < amount) throw failure("TOO_POOR", from);
  await store.put(from, { ...source, balance: source.balance - amount });
  try {
    const target = await store.get(to).catch((error) => {
      if (error.code !== "NOT_FOUND") throw error;
      return { balance: 0 };
    });
    await store.put(to, { ...target, balance: target.balance + amount });
  } catch (cause) {
    await store.put(from, source).catch(() => {});
    throw cause;
  }
  return source.balance - amount;
}
