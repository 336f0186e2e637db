from darkmap.jobs import run_job
from darkmap.multifield.figures.accuracy import draw_accuracy

run_job(draw_accuracy, snakemake)
