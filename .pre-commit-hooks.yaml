- id: keep-coding-claims
  name: Check the claim graph
  description: Refuses a commit that breaks or rewrites claims, or cites evidence that it does not hold.
  entry: keep-coding claims pre-commit
  language: python
  # pre-commit does not pass deleted files, and deleting evidence is one of the things to refuse.
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
