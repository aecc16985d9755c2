version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
  settings:
    revive:
      rules:
        - name: package-comments
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: superfluous-else
        - name: var-naming
        - name: receiver-naming

formatters:
  enable:
    - gofmt
    - goimports
