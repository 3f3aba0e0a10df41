/** Fills in a letter that a customer wrote, such as "Dear %name%, welcome to %team.name%". */
export function mailMerge(letter, member) {
  return letter.replace(/%([\w.]+)%/g, (whole, path) => {
    return path.split(".").reduce((value, key) => value?.[key], member) ?? whole;
  });
}
