"""This package runs a project's commands under the policy, in the work tree or in a temporary checkout."""
