"""This package holds what our HTTP servers share."""
