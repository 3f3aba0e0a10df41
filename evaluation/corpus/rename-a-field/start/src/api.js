const SORTABLE = ["id", "name"];

/** GET /members?sort=name */
export function listMembers(members, { sort = "id" }) {
  if (!SORTABLE.includes(sort)) return { status: 400, body: { error: `cannot sort by ${sort}` } };
  const sorted = [...members].sort((a, b) => (a[sort] < b[sort] ? -1 : 1));
  return { status: 200, body: sorted.map((member) => ({ ...member, team: member.team.name })) };
}

/** PATCH /members/:id */
export function updateMember(member, body, audit) {
  for (const field of ["name"]) {
    if (field in body && body[field] !== member[field]) {
      audit.push(`member ${member.id}: ${field} changed from ${member[field]} to ${body[field]}`);
      member[field] = body[field];
    }
  }
  return { status: 204 };
}
