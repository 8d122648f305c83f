# fieldtwin run examples/video/pendulum.yaml examples/video/pendulum.gif --out pendulum
train:
  physics:
    pde: oscillator
    params: {frequency: 2, damping: 0.05}
    learn: [frequency, damping]
forecast:
  steps: 100
