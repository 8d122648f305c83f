# A viscous shock moves at the mean of the speeds on its two sides.
simulate:
  physics:
    pde: burgers
    params: {viscosity: 0.01}
    mesh: {interval: [0, 1], elements: 200}
    boundary: {left: {value: 1}, right: {value: 0}}
  initial: (1 - tanh(25 * (x - 0.25))) / 2
  dt: 0.025
  steps: 40
