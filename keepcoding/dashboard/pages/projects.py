"""List every project of the repository, whichever branch it is on."""

from sqlalchemy import text

from keepcoding.dashboard.page_context import Json, PageContext

_PROJECTS_PER_PAGE = 50
_NEWEST_FIRST = text("""
SELECT p.id, s.goal, p.branch, p.status, p.created_ms,
       (SELECT count(*) FROM phases WHERE project_id = p.id AND status = 'COMPLETED') AS passed,
       (SELECT count(*) FROM phases WHERE project_id = p.id AND status != 'SUPERSEDED') AS total,
       coalesce(json_array_length(s.status_json, '$.waiting'), 0) AS waiting
FROM projects p JOIN standings s ON s.project_id = p.id ORDER BY s.first_sequence DESC
""")


def projects(context: PageContext) -> Json:
    connection = context.connection
    rows, paging = context.page_of(
        connection.execute(_NEWEST_FIRST).all() if connection else [], _PROJECTS_PER_PAGE
    )
    return {
        "projects": [
            {
                "id": row.id,
                "goal": row.goal,
                "branch": row.branch.removeprefix("refs/heads/"),
                "status": row.status,
                "createdMs": row.created_ms,
                "passed": row.passed,
                "total": row.total,
                "waiting": row.waiting,
                "isCurrent": row.id == context.bound_project,
            }
            for row in rows
        ],
        "paging": paging,
    }
