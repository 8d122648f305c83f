# wall.csv is simulated, in SI units: the periodic solution for a wall 0.25 m thick, with k = 0.8 and a capacity of 1.5e6,
# under cycles of 12 hours, a day and six days. The noise is 0.02 K and 0.4 W/m².
meta:
  sensors: {inside: 0, outside: 0.25, meter: 0}
assimilate:
  physics:
    pde: heat
    params: {diffusivity: k / capacity, k: 2, capacity: 1.0e+6}
    learn: [k, capacity]
    mesh: {interval: [0, 0.25], elements: 16}
    boundary:
      left: {sensor: inside}
      right: {sensor: outside}
    derived: {R: 0.25 / k, U: 1 / (0.13 + 0.25 / k + 0.04)}
  reads: {meter: capacity * flux}
