# A soliton of height 3 travels at speed 1, and keeps its shape.
simulate:
  physics:
    pde: kdv
    params: {nonlinearity: 1, dispersion: 0.0025}
    mesh: {interval: [0, 2], elements: 96, periodic: true}
  initial: 3 / cosh(10 * (x - 0.5))^2
  dt: 0.025
  steps: 40
