from darkmap.jobs import run_job
from darkmap.local.results.figures.accuracy import draw_accuracy

run_job(draw_accuracy, snakemake)
