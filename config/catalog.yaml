# A map from a galaxy catalogue of your own, with networks trained on the built-in universe.
name: mine  # outputs go to results/mine
catalog: cf3  # put the path of your table here; cf3 and cf4 are downloaded

# Columns that lack a usual name, by quantity. `darkmap catalog FILE -o OUT.ecsv` says which are missing.
# columns: {glon: long, glat: lat, e_dist_percent: err}

# A table that gives missing B magnitudes, matched on PGC: a path, or kt2017.
# magnitudes: kt2017

# A fuller list with redshifts, whose other galaxies sharpen the map: a path, or kt2017.
# redshifts: kt2017
# With 2mrs, the map reaches 100 Mpc/h and turns redshifts into distances and velocities.
# redshifts: [kt2017, 2mrs]

local:
  cube: {side: 40, cells: 64}  # Mpc/h, and voxels a side
  samples: 200  # of the posterior, from which the intervals come
  realizations: 1000  # of the distance errors, which show the map's stability
  models:
    fiducial:
      h: 0.75  # H0 / 100 on the catalogue's distance scale
      training: {epochs: 5, steps_per_epoch: 140}  # 8 epochs of 500 steps give a sharper map
