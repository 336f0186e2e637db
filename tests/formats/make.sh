#!/usr/bin/env bash
# Packs what users store, and the answers that it gives, as written by the darkmap on the path.
# Run it once for each released format, with that release installed: make.sh SMOKE_CONFIG format-1.tar.xz
set -euo pipefail
smoke=$(realpath "$1") packed=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

darkmap run archive results/smoke/multifield/models/T results/smoke/multifield/models/searched \
    results/smoke/lensing/models/{default,paper}_noise0 results/smoke/local/figures/slices.png \
    --configfile "$smoke" \
    --config 'local={cube: {cells: 16}, sky: {nside: 4, coarse_nsides: [2, 2, 2, 4, 4]}, archived_networks: [fiducial]}'

run=results/smoke
mkdir -p stored/{local,multifield,lensing,inputs,answers}
cp -r $run/local/models/{fiducial,paper} stored/local
rm -r stored/local/*/checkpoints
cp -r $run/multifield/models/{T,searched} stored/multifield
cp -r $run/lensing/models/{default,paper}_noise0 stored/lensing
cp -r $run/local/maps/fiducial stored/map
cp $run/archive.tar.gz stored
darkmap catalog $run/local/catalog.ecsv -o stored/catalog.ecsv
darkmap grid $run/simulations/test/output/snapdir_099 --cells 8 -o stored/grid.h5
cp $run/multifield/suites/thermal/maps/Maps_{T,Mtot,Mstar}_* $run/lensing/cones/fR/0/0/0_z*.fits stored/inputs

cd stored
darkmap query map --at 3 -4 5 --at -11 2 0.5 --group Virgo -o answers/at.csv
darkmap query map --at 3 -4 5 --group Virgo --radius 3 -o answers/mass.csv
for model in T searched; do darkmap infer inputs --model multifield/$model -o answers/$model.csv; done
for model in {default,paper}_noise0; do darkmap classify inputs/*.fits --model lensing/$model -o answers/$model.csv; done
for model in fiducial paper; do
    darkmap predict --model local/$model --catalog catalog.ecsv --samples 39 --realizations 0 -o ../$model
    darkmap query ../$model --at 3 -4 5 --at -11 2 0.5 --group Virgo -o answers/$model.csv
done
tar --create --xz --owner 0 --group 0 --numeric-owner --file "$packed" -- *
