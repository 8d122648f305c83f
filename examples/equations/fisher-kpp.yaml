# A population invades empty ground, as Ablowitz and Zeppetella's front of speed 5.
simulate:
  physics:
    pde: fisher-kpp
    params: {diffusivity: 1, growth: 6, capacity: 1}
    mesh: {interval: [-15, 25], elements: 400}
  initial: 1 / (1 + exp(x))^2
  dt: 0.05
  steps: 40
