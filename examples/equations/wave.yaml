# A bump on a string splits in two. Each half turns over at a fixed end, and they meet again upside down.
simulate:
  physics:
    pde: wave
    params: {speed: 2}
    mesh: {interval: [0, 1], elements: 128}
    boundary: {left: {value: 0}, right: {value: 0}}
  initial: exp(-(x - 0.5)^2 / 0.01)
  dt: 0.01
  steps: 50
