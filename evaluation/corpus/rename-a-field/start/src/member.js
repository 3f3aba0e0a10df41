export function createMember({ id, name, team }) {
  if (!name?.trim()) throw new Error("name is required");
  return { id, name: name.trim(), team: { name: team } };
}

export const greeting = (member) => `Hello ${member.name} of ${member.team.name}`;
