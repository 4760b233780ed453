# Both need kubectl-tcaplus on the PATH, and take their paths from `args`. docs/gitops.md has an example.
# They always run: pre-commit passes no deleted file, and would skip a commit that only deletes a table.
- id: tcaplus-check
  name: check TcaplusDB tables
  description: Compiles the table files as the operators do.
  language: script
  entry: kubectl-tcaplus/pre-commit-hook check
  args: [-R, .]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: tcaplus-plan
  name: plan TcaplusDB tables
  description: Stops a change that is incompatible or needs approval.
  language: script
  entry: kubectl-tcaplus/pre-commit-hook plan
  args: [-R, .]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
