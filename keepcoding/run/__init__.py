"""`keep-coding run`: take a request to a proved branch, with a fresh agent for each step."""
