version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nilerr
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        # A failed message to a person has nowhere to be reported.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # Closing what was only read, and removing temporary files, lose nothing if they fail.
      - linters: [errcheck]
        source: '^\s*defer .*(Close|Remove|RemoveAll)\('
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
