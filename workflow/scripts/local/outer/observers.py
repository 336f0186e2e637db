from darkmap.jobs import run_job
from darkmap.local.outer.mocks import choose_observers

run_job(choose_observers, snakemake)
