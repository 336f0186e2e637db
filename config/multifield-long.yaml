# darkmap run multifield_metrics --configfile config/multifield-long.yaml
# The total mass alone, with finer forces than the default suite and the pixels of the published maps.
name: multifield-long
multifield:
  suites:
    nbody: {flavour: none, simulations: 420, validation: 60, test: 60, mesh_factor: 4, steps: 20, pixels: 256, jobs: 6}
  models:
    Mtot: {fields: [Mtot], relative: true, network: {architecture: statistics}}
