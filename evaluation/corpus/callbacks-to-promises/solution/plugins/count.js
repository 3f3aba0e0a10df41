export default async (call) => (await call("keys")).length;
