# InJecteD with the authors' own choices, faults included. docs/injected.md lists them.
name: as-published
injected:
  configs: [identity-zero-0.95, fourier-linear-0.95, fourier-fourier-0.95, fourier-fourier-0.98]
  as_published: true
