# An orchestration, for: xssh --run state.orchestrate release
database:
  salt.state:
    - tgt: db
    - tgt_type: nodegroup
    - sls: db

# One web server at a time. A failure stops the rest, and state.rollback can take the run back.
web-servers:
  salt.state:
    - tgt: web
    - tgt_type: nodegroup
    - sls: web
    - batch: 1
    - failhard: True
    - undoable: True
    - require:
      - salt: database
