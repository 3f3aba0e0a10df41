"""The agent hosts as data, and how Keep Coding is installed into them."""
