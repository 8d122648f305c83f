# A rod with both ends in ice cools, while a random heat source stirs it.
simulate:
  physics:
    pde: heat
    params: {diffusivity: 0.05}
    mesh: {interval: [0, 1], elements: 64}
    boundary: {left: {value: 0}, right: {value: 0}}
    noise: {process: 0.1, length: 0.1}
  initial: sin(pi*x) + 0.5*sin(3*pi*x)
  dt: 0.04
  steps: 50
