# The run that trains the model in the package, on a CPU. benchmarks/ship.py then copies it there.
name: shipped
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
  validation: {seed: 2, box: 80, particles: 160}
  test: {seed: 3}
  outer_train: {seed: 101, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}
  outer_low:
    {seed: 104, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08, void_density: 4}, cosmology: {sigma_8: 0.78, omega_m: 0.3}}
  outer_validation: {seed: 102, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}
  outer_test: {seed: 103, box: 512, particles: 256, steps: 10, galaxies: {share: 0.08}}

local:
  survey_range: {}
  splits: {more_training: [low_sigma_8, high_sigma_8], validation_cubes: 4, sampled_cubes: 12}
  levels:
    inner: {epochs: 7}
  outer:
    train: [outer_train, outer_low]
    steps: 6000
    validation_cubes: 48
    test_cubes: 50
    network: {width: 20, sampler: {width: 16, draws: 1, passes: 6}}
  models:
    fiducial:
      training: {epochs: 16, steps_per_epoch: 500, batch_size: 2, weight_decay: 0.02}
