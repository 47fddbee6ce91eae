# Every rule, in about two minutes. The models are barely trained, so the numbers mean nothing.
name: smoke
injected:
  datasets: [dino]
  configs: [identity-zero-0.95, fourier-fourier-0.98, tuned]
  seeds: 2
  epochs: 10
  samples: 100
diffpcg:
  categories: [chair]
  steps: 12
  trajectory_shapes: 2
  scoring: {points: 128, shapes: 8}
  autoencoder: {categories: [chair, airplane]}
render: {pixels: 64, rays: 2, points: 256}
