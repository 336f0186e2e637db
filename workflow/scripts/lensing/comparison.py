from darkmap.jobs import run_job
from darkmap.lensing.figures.comparison import draw_comparison

run_job(draw_comparison, snakemake)
