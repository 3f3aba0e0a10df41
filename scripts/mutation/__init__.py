"""Mutation testing; see `scripts/mutate`.

mutmut leaves out module constants and decorated functions, where many of our rules live, and cosmic-ray starts the
whole test command anew for each mutant. So the mutants are made here, and coverage.py and pytest do the rest.
"""
