# darkmap run multifield_table --configfile config/multifield-robust.yaml
# Which fields carry cosmology across flavours of feedback: two flavours train each model, and a third tests it.
name: multifield-robust
multifield:
  suites:
    thermal: {flavour: thermal, simulations: 560, validation: 100, test: 100, jobs: 8}
    jets: {flavour: jets, simulations: 190, seed: 2, validation: 40, test: 20, jobs: 2}
    shells: {flavour: shells, simulations: 80, seed: 3, validation: 20, test: 60}
  models:
    Mtot:
      fields: [Mtot]
      relative: true
      also_train: [jets]
      also_test: [shells]
      network: {architecture: statistics}
    Mgas: {like: Mtot, fields: [Mgas]}
    Vgas: {like: Mtot, fields: [Vgas], relative: false}
    Mgas_Vgas: {like: Vgas, fields: [Mgas, Vgas]}
    T: {like: Vgas, fields: [T]}
    P: {like: Vgas, fields: [P]}
    Mstar: {like: Vgas, fields: [Mstar]}
