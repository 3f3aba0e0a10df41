"""This package records assumptions, and corrects the work that rested on a wrong one."""
