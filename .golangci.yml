version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, nolintlint]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      # Imports run one way: cmd → sinks → engine → sampler → models → internal.
      rules:
        internal:
          files: ["${base-path}/internal/**"]
          deny: [{pkg: toymc/models}, {pkg: toymc/sampler}, {pkg: toymc/engine}, {pkg: toymc/sinks}]
        models:
          files: ["${base-path}/models/**"]
          deny: [{pkg: toymc/sampler}, {pkg: toymc/engine}, {pkg: toymc/sinks}]
        sampler:
          files: ["${base-path}/sampler/**"]
          deny: [{pkg: toymc/engine}, {pkg: toymc/sinks}]
        engine:
          files: ["${base-path}/engine/**"]
          deny: [{pkg: toymc/sinks}]
formatters:
  enable: [gofmt]
