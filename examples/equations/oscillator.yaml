# A pendulum with a period of two seconds dies away. The equation has no mesh.
simulate:
  physics:
    pde: oscillator
    params: {frequency: 0.5, damping: 0.2}
  initial: 1
  dt: 0.1
  steps: 100
