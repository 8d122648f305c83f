# A field of 1 T is switched on along a stainless steel bar with a copper core 4 cm across.
# It diffuses as heat does, with diffusivity 1 / (permeability × conductivity) in m²/s,
# so it crosses the steel at once and soaks slowly into the copper.
simulate:
  physics:
    pde: heat
    params:
      diffusivity: "x^2 + y^2 < 0.02^2 ? copper : steel"
      copper: 0.0134
      steel: 0.57
    mesh: {rectangle: [-0.03, -0.03, 0.03, 0.03], elements: 60}
    boundary: {left: {value: 1}, right: {value: 1}, bottom: {value: 1}, top: {value: 1}}
  initial: 0
  dt: 0.0003
  steps: 40
