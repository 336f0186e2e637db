# Hong et al. (2021) in full. docs/cluster.md has the accounts, disk space and time that it needs.
name: hong2021
catalog: cf3
cluster: {gpus: 4, environment: gpu}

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

local:
  cube: {side: 40, cells: 128, floor: 0.001}
  splits: {train: tng300, validation: tng300, test: tng300, validation_cubes: 256, test_cubes: 1256}
  realization_jobs: 10
  range_test_steps: 471
  archived_networks: [fiducial]
  figures:
    example: [noVpec]
    performance: [EAGLE-TNG100]
    sky: [TNG100, DMhalo, noVpec]
    systematics: [DMhalo]
  models:
    fiducial:  # the paper's TNG300
      recipe: paper
      symmetries: 1
      network: {log_scale: 5}
      training:
        epochs: 400
        steps_per_epoch: 157
        batch_size: 8
        schedule: triangular
        lowest_rate: 3.0e-8
        learning_rate: 4.0e-5
    TNG100:
      recipe: paper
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
    diffH0: {like: fiducial, h: 0.75}
