# A faint random forcing grows until the state could be on either wing.
simulate:
  physics:
    pde: lorenz63
    params: {sigma: 10, rho: 28, beta: 2.6667}
    noise: {process: 0.05}
  initial: [-8, 7, 27]
  dt: 0.04
  steps: 100
