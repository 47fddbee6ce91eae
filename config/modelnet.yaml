# The 3D study on real shapes that need no account: ModelNet10, a download of 473 MB, for research only.
# Its shapes all face one way, and those of ModelNet40 do not. For sharper samples, set size: medium.
name: modelnet
diffpcg:
  data: modelnet10
  categories: [chair, table, toilet]
