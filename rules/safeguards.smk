# What happens before the first job: a dead run's lock goes, and no model is discarded unasked.

from snakemake.logging import logger

from darkmap.runs import locks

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


def due_trainings(dag):
    """Return the output of each training that is due unforced, with the models that it would replace."""
    due = {}
    for job in dag.needrun_jobs():
        if job.rule.name in TRAINING_RULES:
            made = [str(path) for user in dag.depending[job] for path in user.output]
            models = [path for path in made if Path(path).parent.name == "models"]
            due[str(job.output[0])] = [] if dag.reason(job).forced else [*models, str(job.output[0])]
    return due


onstart:
    locks.sign()
    try:
        THIS_RUN.start(due_trainings(workflow.dag))
    except InputError as error:
        raise WorkflowError(str(error)) from None
