# For ../sensors/rod.csv, an insulated rod. Does it lose heat to the room?
meta:
  sensors: {T1: 0, T2: 0.03, T3: 0.06, T4: 0.10, T5: 0.16}
compare:
  candidates:
    insulated: &rod
      pde: heat
      params: {diffusivity: 1.0e-4}
      learn: [diffusivity]
      mesh: {interval: [0, 0.3], elements: 30}
      boundary: {left: {sensor: T1}, right: {flux: 0}}
    leaky:
      <<: *rod
      params: {diffusivity: 1.0e-4, loss: 1.0e-3, ambient: 20}
      learn: [diffusivity, loss]
