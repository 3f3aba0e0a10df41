"""This package tells a reviewer what was done and where to look first."""
