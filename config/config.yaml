# The quickstart. README.md beside this file lists every key.
name: quickstart  # outputs go to results/quickstart
seed: 1
catalog: mock  # or cf3, cf4 or the path of a galaxy catalogue

# Three boxes of the built-in universe. Sides are in Mpc/h.
simulations:
  train: {seed: 1, box: 125, particles: 250}
  validation: {seed: 2, box: 80, particles: 160}
  test: {seed: 3, box: 100, particles: 200}

local:
  cube: {side: 40, cells: 64}
  splits: {train: train, validation: validation, test: test}
  samples: 200
  realizations: 1000
  models:
    fiducial:
      recipe: survey
    noVpec: {like: fiducial, inputs: {velocities: false}, network: {posterior: false}}
    diffH0: {like: fiducial, h: 0.6777}
    # The published method, narrowed to train for as long as the fiducial model, and tuned on validation cubes.
    paper:
      recipe: paper
      checkpoint: min_validation
      inputs: {velocity_unit: 1000}
      network: {width: 8}
      training: {epochs: 10, steps_per_epoch: 120, batch_size: 2, learning_rate: 0.004}
