# The run behind docs/validation.md: the built-in universe, observed as Cosmicflows-3 and its parent observe the sky.
name: validation
catalog: cf3
redshifts: kt2017

simulations:
  train: {seed: 1, box: 160, particles: 320}
  validation: {seed: 2, box: 125, particles: 250}
  test: {seed: 3, box: 160, particles: 320}
  other_physics:
    label: darkmap built-in universe (100 Mpc/h, seed 4), with other galaxy physics
    seed: 4
    galaxies: {mass_scatter: 0.3, light_scatter: 0.3, satellites: 0.05, void_density: 1, velocity_bias: 0.8}

local:
  splits: {validation_cubes: 32, test_cubes: 320}
  models:
    fiducial:
      reuse_mocks: false  # as when the figures on that page were measured
      training: {epochs: 8, steps_per_epoch: 500}
    other_physics: {like: fiducial, splits: {test: other_physics, test_cubes: 96}}
    # The published method, narrowed to train for as long as the fiducial model, and tuned on validation cubes.
    paper:
      recipe: paper
      checkpoint: min_validation
      inputs: {velocity_unit: 1000}
      network: {width: 8}
      training: {epochs: 8, steps_per_epoch: 600, batch_size: 2, learning_rate: 0.004}
