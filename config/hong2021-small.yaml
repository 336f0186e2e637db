# Every model, figure and table of hong2021.yaml, small, on the built-in universe. It uses no TNG or EAGLE data.
name: hong2021-small

simulations:
  fine: {seed: 11, box: 75, particles: 150}  # for TNG100
  large:  # for TNG300
    seed: 12
    box: 160
    particles: 160
    grid_jobs: 2
    match: {reference: fine, by: luminosity}
  dark:  # for TNG300-1-Dark
    label: darkmap built-in universe (160 Mpc/h, seed 12), with haloes as galaxies
    seed: 12
    box: 160
    particles: 160
    match: {reference: fine, by: halo_mass}
  other_physics:  # for EAGLE
    seed: 13
    box: 67.77
    particles: 136
    galaxies: {mass_scatter: 0.3, satellites: 0.05, void_density: 1, velocity_bias: 0.8}
    match: {reference: fine, by: stellar_mass}

local:
  cube: {side: 40, cells: 32}
  splits: {train: large, validation: large, test: large, validation_cubes: 16, test_cubes: 32}
  realizations: 200
  realization_jobs: 2
  sky: {nside: 64}
  figures:
    example: [noVpec]
    performance: [EAGLE-TNG100-stand-in]
    sky: [TNG100-stand-in, DMhalo, noVpec]
    systematics: [DMhalo]
  models:
    fiducial:
      recipe: paper
      symmetries: 1
      inputs: {velocity_unit: 1000}
      network: {width: 8, depth: 4, log_scale: 5}
      training:
        epochs: 8
        steps_per_epoch: 100
        batch_size: 2
        schedule: triangular
        lowest_rate: 3.0e-6
        learning_rate: 4.0e-3
    TNG100-stand-in:
      recipe: paper
      cube: {side: 20, cells: 32}
      inputs: {velocity_unit: 1000}
      network: {width: 8, depth: 4}
      training: {epochs: 8, steps_per_epoch: 100, batch_size: 2}
      splits: {train: fine, validation: fine, test: fine}
    EAGLE-TNG100-stand-in: {like: TNG100-stand-in, splits: {test: other_physics}}
    16mag: {like: fiducial, targets: {magnitude: -16}}
    17mag: {like: fiducial, targets: {magnitude: -17}}
    noVpec: {like: fiducial, inputs: {velocities: false}}
    stellarMass: {like: fiducial, inputs: {tracer: stellar_mass}}
    DMhalo:
      like: fiducial
      splits: {train: dark, validation: dark, test: dark}
    diffH0: {like: fiducial, h: 0.75}
