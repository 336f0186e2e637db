# The run behind docs/validation.md: the built-in universe, observed as Cosmicflows-3 and its parent observe the sky.
name: validation
catalog: cf3
redshifts: kt2017

simulations:
  train: {seed: 1, box: 125, particles: 250}
  low_sigma_8:
    seed: 5
    cosmology: {sigma_8: 0.78, omega_m: 0.325}
    galaxies: {mass_scatter: 0.15, satellites: 0.09}
  high_sigma_8:
    seed: 6
    cosmology: {sigma_8: 0.85, omega_m: 0.293}
    galaxies: {mass_scatter: 0.23, satellites: 0.07}
  validation: {seed: 2, box: 80, particles: 160}
  test: {seed: 3}
  other_physics:
    label: darkmap built-in universe (80 Mpc/h, seed 4), with other galaxy physics
    seed: 4
    box: 80
    particles: 160
    galaxies: {mass_scatter: 0.35, light_scatter: 0.3, satellites: 0.05, void_density: 1, velocity_bias: 0.75}

local:
  splits: {more_training: [low_sigma_8, high_sigma_8], validation_cubes: 2, test_cubes: 96, sampled_cubes: 16}
  levels:
    inner: {epochs: 3}
  realizations: 100
  models:
    fiducial:
      network: {width: 24, sampler: {width: 32, patch: 48, draws: 1, passes: 8}}
      training: {epochs: 14, steps_per_epoch: 500, learning_rate: 0.006}
    other_physics: {like: fiducial, splits: {test: other_physics, test_cubes: 8, sampled_cubes: 6}}
