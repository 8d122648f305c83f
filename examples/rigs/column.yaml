# column.csv is simulated, in cm and hours: the Laplace-transform solution for a ten-hour pulse of tracer, with a velocity of 2,
# a dispersion of 0.8, a mobile share of 0.7 and an exchange of 0.1, and noise of 0.004.
meta:
  sensors: {effluent: 20}
assimilate:
  physics:
    pde: two-region
    params: {velocity: 2, diffusivity: 2, mobile: 0.5, exchange: 0.3}
    learn: [diffusivity, mobile, exchange]
    mesh: {interval: [0, 25], elements: 40}
    boundary:
      left: {c: {flux: "t < 10 ? velocity : 0"}}  # the water that flows in has a concentration of 1, and then 0
      right: {c: {open: true}}
    derived: {peclet: velocity * 20 / diffusivity, omega: exchange * 20 / velocity}
  start: 0
  initial: 0
  reads: {effluent: flux / velocity}               # a sample of the outflow
