// Removes empty accounts. Stops at the first that it cannot remove.
export default function sweep(call, done) {
  call("keys", (error, keys) => {
    if (error) return done(error);
    const visit = (index, removed) => {
      if (index === keys.length) return done(null, removed);
      call("get", keys[index], (error, account) => {
        if (error) return done(error);
        if (account.balance !== 0) return visit(index + 1, removed);
        call("remove", keys[index], (error) =>
          error ? done(error) : visit(index + 1, removed + 1),
        );
      });
    };
    visit(0, 0);
  });
}
