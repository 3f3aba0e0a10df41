export const DEFAULTS = Object.freeze({
  host: "sho.rt",
  lifeMs: 60_000,
  perMinute: 3,
  blocked: ["evil.example"],
});
