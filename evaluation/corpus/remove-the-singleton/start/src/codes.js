let last = 1295;

export const nextCode = () => (++last).toString(36);
