from darkmap.jobs import run_job
from darkmap.lensing.figures.confusion import draw_confusion

run_job(draw_confusion, snakemake)
