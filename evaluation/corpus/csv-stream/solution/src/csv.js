export class CsvReader {
  #decoder = new TextDecoder();
  #state = "start"; // or "plain", "quoted", "closed"
  #field = "";
  #row = [];

  push(chunk) {
    const rows = [];
    for (const character of this.#decoder.decode(chunk, { stream: true })) {
      this.#take(character, rows);
    }
    return rows;
  }

  end() {
    if (this.#state === "quoted") throw new Error("a quoted field is not closed");
    const rows = [];
    this.#take("\n", rows);
    return rows;
  }

  #take(character, rows) {
    if (this.#state === "quoted") {
      if (character === '"') this.#state = "closed";
      else this.#field += character;
    } else if (character === '"' && this.#state !== "plain") {
      if (this.#state === "closed") this.#field += '"';
      this.#state = "quoted";
    } else if (character === ",") {
      this.#endField();
    } else if (character === "\n") {
      if (this.#state === "start" && this.#row.length === 0) return;
      this.#endField();
      rows.push(this.#row);
      this.#row = [];
    } else if (character !== "\r") {
      this.#field += character;
      this.#state = "plain";
    }
  }

  #endField() {
    this.#row.push(this.#field);
    this.#field = "";
    this.#state = "start";
  }
}
