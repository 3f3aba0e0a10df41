import { toExternal } from "./member.js";

const SORTABLE = ["id", "name"];

/** GET /members?sort=name */
export function listMembers(members, { sort = "id" }) {
  if (!SORTABLE.includes(sort)) return { status: 400, body: { error: `cannot sort by ${sort}` } };
  const sorted = members.map(toExternal).sort((a, b) => (a[sort] < b[sort] ? -1 : 1));
  return { status: 200, body: sorted.map((member) => ({ ...member, team: member.team.name })) };
}

/** PATCH /members/:id */
export function updateMember(member, body, audit) {
  if ("name" in body && body.name !== member.displayName) {
    audit.push(`member ${member.id}: name changed from ${member.displayName} to ${body.name}`);
    member.displayName = body.name;
  }
  return { status: 204 };
}
