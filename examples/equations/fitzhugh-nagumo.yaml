# A front runs into resting tissue at nearly sqrt(2 diffusivity excitation) (1/2 - threshold), and the inhibitor builds up behind it.
simulate:
  physics:
    pde: fitzhugh-nagumo
    params: {diffusivity: 0.01, excitation: 50, threshold: 0.1, recovery: 0.01, decay: 2}
    mesh: {interval: [0, 1], elements: 100}
  initial: {u: 1 / (1 + exp(50 * (x - 0.2))), w: 0}
  dt: 0.025
  steps: 40
