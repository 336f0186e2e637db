# Public data. The rule has no digest of its code, so an upgrade fetches nothing again.


rule download:
    """Fetch a catalogue or a simulation, on the login node. A rerun keeps what has arrived."""
    output:
        receipt=receipt("{name}"),
    log:
        f"{SETTINGS.downloads}/{{name}}/download.log",
    localrule: True
    conda:
        CONDA
    params:
        name="{name}",
    script:
        "../workflow/scripts/download.py"
