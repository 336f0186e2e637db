from darkmap.jobs import run_job
from darkmap.local.network.calibration import calibrate_model

run_job(calibrate_model, snakemake)
