train:
  physics:
    pde: heat
    params: {diffusivity: 0.04}
    learn: [diffusivity]
    mesh: {rectangle: [0, 0, 1, 1], elements: 16}
forecast:
  steps: 20
