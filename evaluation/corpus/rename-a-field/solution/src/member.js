export function createMember({ id, displayName, team }) {
  if (!displayName?.trim()) throw new Error("name is required");
  return { id, displayName: displayName.trim(), team: { name: team } };
}

export const greeting = (member) => `Hello ${member.displayName} of ${member.team.name}`;

/** A member as the outside world knows it. */
export const toExternal = ({ id, displayName, ...rest }) => ({ id, name: displayName, ...rest });

export const fromExternal = ({ id, name, ...rest }) => ({ id, displayName: name, ...rest });
