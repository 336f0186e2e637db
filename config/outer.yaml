# The run behind docs/outer.md: a long training of the outer level, around inner levels that are trained briefly.
name: outer
catalog: cf3
redshifts: [kt2017, 2mrs]

simulations:
  train: {seed: 1, box: 125, particles: 250}
  validation: {seed: 2, box: 80, particles: 160}
  test: {seed: 3}
  outer_train: {seed: 101, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}
  outer_low:
    {seed: 104, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08, void_density: 4}, cosmology: {sigma_8: 0.78, omega_m: 0.3}}
  outer_validation: {seed: 102, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}
  outer_test: {seed: 103, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}

local:
  outer:
    train: [outer_train, outer_low]
    steps: 6000
    validation_cubes: 48
    test_cubes: 50
    network: {width: 20, sampler: {width: 16, draws: 1, passes: 6}}
  models:
    fiducial: {}
