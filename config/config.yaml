# The quickstart. README.md beside this file lists every key.
name: quickstart  # outputs go to results/quickstart
seed: 1
catalog: mock  # or cf3, cf4 or the path of a galaxy catalogue

# Small boxes of the built-in universe and brief trainings, so that the map comes soon. Sides are in Mpc/h.
simulations:
  train: {seed: 1, box: 100, particles: 200}
  validation: {seed: 2, box: 60, particles: 120}
  test: {seed: 3, box: 80, particles: 160}
  outer_train: {seed: 101, box: 378, particles: 136, steps: 8, galaxies: {share: 0.08}}
  outer_validation: {seed: 102, box: 378, particles: 136, steps: 8, galaxies: {share: 0.08}}
  outer_test: {seed: 103, box: 378, particles: 136, steps: 8, galaxies: {share: 0.08}}

local:
  cube: {side: 40, cells: 64}
  splits: {train: train, validation: validation, test: test, validation_cubes: 6, test_cubes: 48}
  levels:
    inner: {side: 20, cells: 64, epochs: 2}
  outer: {side: 216, cells: 64, steps: 200, validation_cubes: 6, test_cubes: 6}
  samples: 40
  realizations: 1000
  models:
    fiducial:
      recipe: survey
      network: {sampler: {passes: 5}}
      training: {epochs: 4, steps_per_epoch: 120}
    noVpec: {like: fiducial, inputs: {velocities: false}, network: {posterior: false}}
    diffH0: {like: fiducial, h: 0.6777}
    # The published method, narrowed to train for as long as the fiducial model, and tuned on validation cubes.
    paper:
      recipe: paper
      checkpoint: min_validation
      inputs: {velocity_unit: 1000}
      network: {width: 8}
      training: {epochs: 4, steps_per_epoch: 130, batch_size: 2, learning_rate: 0.004}

# snakemake multifield. The suites are small N-body runs with two flavours of a stand-in for hydrodynamics.
multifield:
  suites:
    thermal: {flavour: thermal, simulations: 560, validation: 100, test: 100, jobs: 8}
    jets: {flavour: jets, simulations: 30, seed: 2, validation: 0, test: 30}
    thermal_CV: {flavour: thermal, set: CV, simulations: 1}
    jets_CV: {flavour: jets, set: CV, simulations: 1}
  models:
    T: {fields: [T], also_test: [jets]}
    Mtot: {fields: [Mtot], relative: true, also_test: [jets]}
    multifield: {fields: [Mgas, Vgas, T, P, Mstar, Mtot]}
    T_paper: {recipe: paper, fields: [T], also_test: [jets], network: {width: 6}, training: {epochs: 6, steps_per_epoch: 100, batch_size: 32, cycle_steps: 200}}

# snakemake lensing. The maps are light cones through small N-body runs of four models.
lensing:
  repeats: 4
  classifiers:
    default: {}
    furthest: {planes: 1}
    shuffled: {shuffled: true}
    with_mean: {features: [moments, mean]}  # which shear does not measure, so for simulations only
    linear_pdf: {features: [pdf], scales: [1, 5], coarse: false, nulled: false, select: false}
    # The published network, with standardised inputs so that it learns in a fraction of the paper's steps.
    paper:
      recipe: paper
      standardised: true
      training: {epochs: 10, steps_per_epoch: 30, batch_size: 32, schedule: cosine, learning_rate: 0.004}
    paper_furthest: {like: paper, planes: 1}
    paper_peaks: {like: paper, features: [peaks]}
    paper_large: {like: paper, scales: [3, 7]}
    paper_spectrum: {like: paper, features: [spectrum]}
