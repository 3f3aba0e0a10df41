export const settings = { host: "sho.rt", lifeMs: 60_000, perMinute: 3, blocked: ["evil.example"] };

export const configure = (changes) => Object.assign(settings, changes);
