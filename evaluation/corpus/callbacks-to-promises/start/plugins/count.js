export default (call, done) => call("keys", (error, keys) => done(error, keys?.length));
