# darkmap run lensing --configfile config/lensing-long.yaml
# The default classifier against the paper's network with all its 4,000 steps, on the built-in maps without noise.
name: lensing-long
lensing:
  noise: [0]
  repeat_jobs: 4
  classifiers:
    default: {}
    with_mean: {features: [moments, mean]}
    paper: {recipe: paper, training: {epochs: 100, steps_per_epoch: 40}}  # ten of the paper's epochs in each
