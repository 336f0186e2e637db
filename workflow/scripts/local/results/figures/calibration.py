from darkmap.jobs import run_job
from darkmap.local.results.figures.calibration import draw_calibration

run_job(draw_calibration, snakemake)
