# The run that trains the model in the package, and gives the figures of docs/validation.md and docs/outer.md.
# It is sized for one GPU.
name: validation
catalog: cf3
redshifts: [kt2017, 2mrs]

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
  outer_train: {seed: 101, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}
  outer_low:
    {seed: 104, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08, void_density: 4}, cosmology: {sigma_8: 0.78, omega_m: 0.3}}
  outer_validation: {seed: 102, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}
  outer_test: {seed: 103, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}

local:
  survey_range: {}
  splits:
    more_training: [low_sigma_8, high_sigma_8, box_7, box_8, box_9, box_10, box_11, box_12]
    validation_cubes: 4
    sampled_cubes: 48
  levels:
    inner: {epochs: 14}
  outer:
    train: [outer_train, outer_low]
    steps: 8000
    validation_cubes: 48
    test_cubes: 50
    network: {width: 20, sampler: {width: 16, draws: 1, passes: 6}}
  samples: 200
  realizations: 100
  models:
    fiducial:
      network: {width: 28, sampler: {width: 32, patch: 48, draws: 2, passes: 8}}
      training: {epochs: 16, steps_per_epoch: 500, batch_size: 4, learning_rate: 0.004, weight_decay: 0.03}
    other_physics: {like: fiducial, splits: {test: other_physics, test_cubes: 32, sampled_cubes: 32}}
