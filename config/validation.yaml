# The run behind docs/validation.md: the built-in universe, observed as Cosmicflows-3 and its parent observe the sky.
# It is sized for one GPU.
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
  box_7: {seed: 7, box: 125, particles: 250, cosmology: {sigma_8: 0.83, omega_m: 0.32}, galaxies: {mass_scatter: 0.25}}
  box_8: {seed: 8, box: 125, particles: 250, cosmology: {sigma_8: 0.79, omega_m: 0.3}, galaxies: {mass_scatter: 0.17}}
  box_9: {seed: 9, box: 125, particles: 250, galaxies: {satellites: 0.07, void_density: 4}}
  box_10: {seed: 10, box: 125, particles: 250, galaxies: {satellites: 0.09, void_density: 2}}
  box_11: {seed: 11, box: 125, particles: 250, galaxies: {light_scatter: 0.23}}
  box_12: {seed: 12, box: 125, particles: 250, galaxies: {light_scatter: 0.17}}
  validation: {seed: 2, box: 80, particles: 160}
  test: {seed: 3}
  other_physics:
    label: darkmap built-in universe (80 Mpc/h, seed 4), with other galaxy physics
    seed: 4
    box: 80
    particles: 160
    galaxies: {mass_scatter: 0.35, light_scatter: 0.3, satellites: 0.05, void_density: 1, velocity_bias: 0.75}

local:
  splits:
    more_training: [low_sigma_8, high_sigma_8, box_7, box_8, box_9, box_10, box_11, box_12]
    validation_cubes: 4
    sampled_cubes: 48
  levels:
    inner: {epochs: 14}
  samples: 200
  realizations: 100
  models:
    fiducial:
      network: {width: 32, sampler: {width: 64, patch: 48, draws: 2, passes: 16}}
      training: {epochs: 16, steps_per_epoch: 500, batch_size: 4, learning_rate: 0.004, weight_decay: 0.03}
    other_physics: {like: fiducial, splits: {test: other_physics, test_cubes: 32, sampled_cubes: 32}}
