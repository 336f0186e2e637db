# The data of hong2021.yaml with the default recipe. docs/cluster.md has the accounts, disk space and time that it needs.
name: tng
catalog: cf3
redshifts: [kt2017, 2mrs]
cluster: {gpus: 1, environment: gpu}

# If you have a box, replace its `download` by the two paths, as in
#   snapshot: /data/TNG100-1/output/snapdir_099
#   groups: /data/TNG100-1/output/groups_099
simulations:
  tng100:
    download: TNG100-1
    label: TNG100-1
    grid_jobs: 4
  tng300:
    download: TNG300-1
    label: TNG300-1
    grid_jobs: 8
    match: {reference: tng100, by: luminosity}
  tng300_dark:
    download: TNG300-1-Dark
    label: TNG300-1-Dark
    grid_jobs: 8
    match: {reference: tng100, by: halo_mass}
  eagle:
    download: RefL0100N1504
    label: EAGLE RefL0100N1504
    grid_jobs: 4
    match: {reference: tng100, by: stellar_mass}
  # TNG300 holds only one cube of the outer level, so that level learns from the built-in universe.
  outer_train: {seed: 101, box: 768, particles: 576, galaxies: {share: 0.08}}
  outer_validation: {seed: 102, box: 512, particles: 384, galaxies: {share: 0.08}}
  outer_test: {seed: 103, box: 512, particles: 384, galaxies: {share: 0.08}}

local:
  outer: {steps: 30000, validation_cubes: 100, test_cubes: 100, network: {width: 32, sampler: {width: 32}}}
  cube: {side: 40, cells: 128, floor: 0.001}
  levels:
    inner: {side: 20, cells: 128}
  splits: {train: tng300, validation: tng300, test: tng300, validation_cubes: 64, test_cubes: 1256}
  realization_jobs: 2
  figures:
    example: [noVpec]
    performance: [EAGLE-TNG100]
    sky: [TNG100, DMhalo, noVpec]
    systematics: [DMhalo]
  models:
    fiducial:
      recipe: survey
      network: {width: 32, depth: 5, log_scale: 5}
      training: {epochs: 100, steps_per_epoch: 300, batch_size: 4, learning_rate: 0.002}
    TNG100:
      like: fiducial
      cube: {side: 20, cells: 64}
      splits: {train: tng100, validation: tng100, test: tng100}
    EAGLE-TNG100: {like: TNG100, splits: {test: eagle}}
    16mag: {like: fiducial, targets: {magnitude: -16}}
    17mag: {like: fiducial, targets: {magnitude: -17}}
    noVpec: {like: fiducial, inputs: {velocities: false}}
    stellarMass: {like: fiducial, inputs: {tracer: stellar_mass}}
    DMhalo:
      like: fiducial
      splits: {train: tng300_dark, validation: tng300_dark, test: tng300_dark}
    diffH0: {like: fiducial, h: 0.6777}
