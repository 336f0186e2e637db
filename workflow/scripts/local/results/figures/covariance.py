from darkmap.jobs import run_job
from darkmap.local.results.figures.covariance import draw_covariance

run_job(draw_covariance, snakemake)
