# What happens before the first job: a dead run's lock goes, no model is discarded unasked, and the map goes first.

from snakemake.logging import logger

from darkmap.runs import locks
from darkmap.runs.terminal import BRIEF, Terminal

TRAINING_RULES = (
    "train",
    "train_level",
    "train_outer",
    "multifield_train",
    "multifield_trial",
    "lensing_fit",
    "lensing_train",
)

if workflow.is_main_process:
    for remark in THIS_RUN.remarks:
        logger.warning(remark)
    if not workflow.output_settings.dryrun:
        locks.release_dead(logger.warning)
        locks.hold(locks.LAUNCHERS)

TERMINAL = None
if workflow.is_main_process and os.environ.get(BRIEF) and not workflow.output_settings.dryrun:
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(TERMINAL := Terminal(SETTINGS.folder))


def due_trainings(dag):
    """Return the output of each training that is due unforced, with the models that it would replace."""
    due = {}
    for job in dag.needrun_jobs():
        if job.rule.name in TRAINING_RULES:
            made = [str(path) for user in dag.depending[job] for path in user.output]
            models = [path for path in made if Path(path).parent.name == "models"]
            due[str(job.output[0])] = [] if dag.reason(job).forced else [*models, str(job.output[0])]
    return due


def map_first(dag):
    """Raise the priority of all that the viewer needs. Snakemake's own option would also make it a target."""
    viewers = [job for job in dag.needrun_jobs() if job.rule.name == "viewer"]
    for job in dag.bfs(dag.dependencies, *viewers, stop=dag.noneedrun_finished):
        dag._priority[job] += 50


onstart:
    locks.sign()
    try:
        THIS_RUN.start(due_trainings(workflow.dag))
    except InputError as error:
        raise WorkflowError(str(error)) from None
    map_first(workflow.dag)
    if TERMINAL:
        TERMINAL.start({job.jobid: job.rule.name for job in workflow.dag.needrun_jobs()})


onsuccess:
    if TERMINAL:
        TERMINAL.finish()
