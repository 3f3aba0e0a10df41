"""The warning that a budget is nearly used up. Imported on the fast path."""


def warning(spent: float, limit: float) -> str:
    used = spent / limit
    if used > 1:
        return " (over budget)"
    return " (90% used)" if used >= 0.9 else " (70% used)" if used >= 0.7 else ""
