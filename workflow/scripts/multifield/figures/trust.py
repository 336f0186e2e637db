from darkmap.jobs import run_job
from darkmap.multifield.figures.trust import draw_trust

run_job(draw_trust, snakemake)
