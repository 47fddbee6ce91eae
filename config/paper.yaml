# Both papers at full size. This needs ShapeNet access and a GPU: see docs/sources.md and docs/clusters.md.
name: paper
diffpcg:
  data: shapenet-pc15k
  categories: [airplane, chair, car]
  variants: [cnf, gaussian, pointnet, tuned]
  size: full
  threads: 4
  scoring: {reference: val, points: 2048, shapes: all, protocols: [exact, pointflow, pvd, dpm]}
  autoencoder: {categories: all}
  classification: {ModelNet10: modelnet10, ModelNet40: modelnet40}
render: {pixels: 800, rays: 64}
