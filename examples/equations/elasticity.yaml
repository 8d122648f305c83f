# A strip on rollers is pulled at its end. It rings, and settles at the strain pull / modulus.
simulate:
  physics:
    pde: elasticity
    params: {modulus: 4, poisson: 0.3, damping: 5, pull: 0.4}
    mesh: {rectangle: [0, 0, 1, 0.4], elements: 8}
    boundary:
      left: {u: {value: 0}}
      bottom: {v: {value: 0}}
      right: {u: {flux: "pull * min(t / 0.2, 1)"}}
  initial: 0
  dt: 0.1
  steps: 40
