import { failure } from "./store.js";

export function transfer(store, from, to, amount, callback) {
  store.get(from, (error, source) => {
    if (error) return callback(error);
    if (source.balance < amount) return callback(failure("TOO_POOR", from));
    store.put(from, { ...source, balance: source.balance - amount }, (error) => {
      if (error) return callback(error);
      const undo = (cause) => store.put(from, source, () => callback(cause));
      store.get(to, (error, target = { balance: 0 }) => {
        if (error && error.code !== "NOT_FOUND") return undo(error);
        store.put(to, { ...target, balance: target.balance + amount }, (error) => {
          if (error) return undo(error);
          callback(null, source.balance - amount);
        });
      });
    });
  });
}
