# Villaescusa-Navarro et al. (2021) in full, on the CAMELS Multifield Dataset: snakemake multifield --profile slurm.
# For maps that you have, replace `download: X` by `maps: FOLDER, name: X`. To make them from snapshots, replace it by
# `snapshots: FOLDER, labels: CosmoAstroSeed_FILE, jobs: 100`.
name: camels
cluster: {gpus: 1, environment: gpu}

multifield:
  suites:
    IllustrisTNG: {download: IllustrisTNG}
    SIMBA: {download: SIMBA}
    Nbody: {download: Nbody_IllustrisTNG}
    # These share their phases and parameters, for figure 5.
    IllustrisTNG_CV: {download: IllustrisTNG, set: CV}
    SIMBA_CV: {download: SIMBA, set: CV}
  models:
    T: {recipe: paper, fields: [T], also_test: [SIMBA], search: {trials: 50}}
    Mgas: {like: T, fields: [Mgas], also_test: []}
    Vgas: {like: Mgas, fields: [Vgas]}
    P: {like: Mgas, fields: [P]}
    Mcdm: {like: Mgas, fields: [Mcdm]}
    Vcdm: {like: Mgas, fields: [Vcdm]}
    ne: {like: Mgas, fields: [ne]}
    B: {like: Mgas, fields: [B]}
    Mstar: {like: Mgas, fields: [Mstar]}
    HI: {like: Mgas, fields: [HI]}
    Z: {like: Mgas, fields: [Z]}
    MgFe: {like: Mgas, fields: [MgFe]}
    Mtot: {like: Mgas, fields: [Mtot]}
    Nbody: {like: Mtot, suite: Nbody}
    MF: {like: Mgas, fields: [Mgas, Vgas, Mstar, T, Z, HI, ne, P, B, MgFe, Mtot]}
    # The default recipe, which flags maps that it cannot trust. Its settings are not tuned for CAMELS.
    T_calibrated:
      fields: [T]
      also_test: [SIMBA]
      network: {width: 48}
      training: {epochs: 100, steps_per_epoch: 500, batch_size: 64, learning_rate: 0.003}
