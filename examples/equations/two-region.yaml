# A slug of tracer in a column. Brisk exchange with the standing water spreads it, as a further
# dispersion of (velocity (1 - mobile))² / exchange would.
simulate:
  physics:
    pde: two-region
    params: {velocity: 1, diffusivity: 0.005, mobile: 0.7, exchange: 50}
    mesh: {interval: [0, 2.5], elements: 120}
  initial: exp(-(x - 0.5)^2 / 0.02)
  dt: 0.025
  steps: 40
