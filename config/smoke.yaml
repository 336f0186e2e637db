# Every stage at a tiny size, for tests. Its maps mean nothing.
name: smoke
simulations:
  train: {seed: 1, box: 50, particles: 48, steps: 5, grid_jobs: 2}
  validation: {seed: 2, box: 40, particles: 32, steps: 5}
  test: {seed: 3, box: 40, particles: 32, steps: 5}
  outer_train: {seed: 101, box: 324, particles: 64, steps: 3, galaxies: {share: 0.015}}
  outer_validation: {seed: 102, box: 324, particles: 64, steps: 3, galaxies: {share: 0.015}}
  outer_test: {seed: 103, box: 324, particles: 64, steps: 3, galaxies: {share: 0.015}}
local:
  cube: {cells: 32}
  splits: {validation_cubes: 2, test_cubes: 4, sampled_cubes: 2}
  levels:
    inner: {side: 20, cells: 32, epochs: 1}
  outer:
    cells: 16
    steps: 8
    validation_cubes: 2
    test_cubes: 2
    network: {width: 4, depth: 2, sampler: {width: 4, patch: 16, draws: 1, passes: 2}}
  sky: {nside: 16}
  samples: 39
  realizations: 6
  realization_jobs: 2
  range_test_steps: 12
  models:
    fiducial:
      network: {width: 4, depth: 2, sampler: {width: 4, patch: 16, draws: 1, passes: 2}}
      training: {epochs: 2, steps_per_epoch: 10}
    noVpec: {like: fiducial, inputs: {velocities: false}, network: {posterior: false}}
    diffH0: {like: fiducial, h: 0.6777}
    paper:
      recipe: paper
      h: 0.7
      network: {width: 2, depth: 2}
      training: {epochs: 2, steps_per_epoch: 4, batch_size: 2, schedule: triangular}
multifield:
  suites:
    thermal: {simulations: 8, validation: 2, test: 2, particles: 24, steps: 3, pixels: 16, jobs: 2}
    jets: {flavour: jets, simulations: 2, validation: 0, test: 2, seed: 2, particles: 24, steps: 3, pixels: 16}
    shells: {flavour: shells, simulations: 4, validation: 1, test: 1, seed: 3, particles: 24, steps: 3, pixels: 16}
  models:
    T:
      fields: [T]
      also_test: [jets]
      network: {width: 4}
      training: {epochs: 2, steps_per_epoch: 5, batch_size: 8}
    searched:
      recipe: paper
      fields: [Mtot, Mstar]
      also_train: [shells]
      training: {epochs: 1, steps_per_epoch: 4, batch_size: 8, cycle_steps: 4}
      search: {trials: 2, random_trials: 1, widths: [1, 2]}
lensing:
  maps: {groups: 4, boxes: 1, sights: 3, box: 600, particles: 16, pixels: 32, jobs: 1}
  noise: [0, 0.35]
  repeats: 2
  classifiers:
    default: {}
    paper: {recipe: paper, training: {epochs: 2, steps_per_epoch: 2, batch_size: 8}}
