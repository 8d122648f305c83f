# Your own equation, here a bistable reaction. Its front moves at sqrt(2 spread rate) (1/2 - threshold).
simulate:
  physics:
    pde: custom
    equation:
      diffusion: spread
      reaction: rate * u * (1 - u) * (u - threshold)
    params: {spread: 1, rate: 2, threshold: 0.25}
    mesh: {interval: [-10, 20], elements: 150}
  initial: 1 / (1 + exp(x))
  dt: 0.25
  steps: 40
