# The defaults. Your own file holds only what differs; config/README.md explains each key.
name: default
device: auto
cache: resources/cache
mirrors: {}

injected:
  datasets: [bullseye, circle, dino]
  configs: [identity-zero-0.95, fourier-linear-0.95, fourier-fourier-0.95, fourier-fourier-0.98, tuned]
  models: {}
  compare: {}
  seeds: 5
  epochs: 2000
  samples: 1000
  datasaurus: package
  as_published: false

diffpcg:
  data: builtin
  up: auto
  categories: auto
  variants: [cnf, gaussian, tuned]
  models: {}
  size: small
  steps: auto
  seeds: 1
  threads: 1
  checkpoint_seconds: 300
  trajectory_shapes: 4
  scoring: {reference: auto, points: auto, shapes: auto, protocols: [exact]}
  autoencoder: {categories: all}
  classification: {}
  compare: {}
  reconstructions: {}

render: {pixels: 400, rays: 16, points: 4096}
