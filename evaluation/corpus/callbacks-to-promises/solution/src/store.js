import { setImmediate as nextTurn } from "node:timers/promises";

export class Store {
  #records = new Map();
  #frozen = new Set();

  /** A frozen record can be read but not changed. */
  freeze(key) {
    this.#frozen.add(key);
  }

  async get(key) {
    await nextTurn();
    if (!this.#records.has(key)) throw failure("NOT_FOUND", key);
    return structuredClone(this.#records.get(key));
  }

  async put(key, record) {
    const copy = structuredClone(record);
    await nextTurn();
    if (this.#frozen.has(key)) throw failure("FROZEN", key);
    this.#records.set(key, copy);
  }

  async remove(key) {
    await nextTurn();
    if (this.#frozen.has(key)) throw failure("FROZEN", key);
    return this.#records.delete(key);
  }

  async keys() {
    await nextTurn();
    return [...this.#records.keys()].sort();
  }
}

export function failure(code, key) {
  return Object.assign(new Error(`${code}: ${key}`), { code });
}
