# A load is put on a damped cantilever, which swings and settles at load / (8 stiffness) at its tip.
simulate:
  physics:
    pde: beam
    params: {stiffness: 1, damping: 2, load: -1}
    mesh: {interval: [0, 1], elements: 16}
    boundary: {left: {support: clamped}, right: {support: free}}
  initial: 0
  dt: 0.1
  steps: 80
