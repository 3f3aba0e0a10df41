"""What the gates know about test suites: their runners, their reports and their results at `start`."""
