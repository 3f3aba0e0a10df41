export class Store {
  #records = new Map();
  #frozen = new Set();

  /** A frozen record can be read but not changed. */
  freeze(key) {
    this.#frozen.add(key);
  }

  get(key, callback) {
    setImmediate(() => {
      if (!this.#records.has(key)) return callback(failure("NOT_FOUND", key));
      callback(null, structuredClone(this.#records.get(key)));
    });
  }

  put(key, record, callback) {
    const copy = structuredClone(record);
    setImmediate(() => {
      if (this.#frozen.has(key)) return callback(failure("FROZEN", key));
      this.#records.set(key, copy);
      callback(null);
    });
  }

  remove(key, callback) {
    setImmediate(() => {
      if (this.#frozen.has(key)) return callback(failure("FROZEN", key));
      callback(null, this.#records.delete(key));
    });
  }

  keys(callback) {
    setImmediate(() => callback(null, [...this.#records.keys()].sort()));
  }
}

export function failure(code, key) {
  return Object.assign(new Error(`${code}: ${key}`), { code });
}
