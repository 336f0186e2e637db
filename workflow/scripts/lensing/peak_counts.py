from darkmap.jobs import run_job
from darkmap.lensing.discrimination import score_peak_counts

run_job(score_peak_counts, snakemake)
