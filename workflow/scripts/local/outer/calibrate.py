from darkmap.jobs import run_job
from darkmap.local.network.outer_calibration import calibrate_outer

run_job(calibrate_outer, snakemake)
