"""Settings that say where a simulation's files are."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from darkmap.settings import Settings

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
LengthUnit = Literal["kpc/h", "Mpc/h", "kpc", "Mpc"]


class SimulationFiles(Settings):
    """A box at z = 0 on disk."""

    snapshot: UserPath
    """A snapshot file, one of its chunks, or their folder."""
    groups: UserPath
    """A Subfind catalogue, given in the same ways, or a table in the columns of EAGLE's database."""
    length_unit: LengthUnit | None = None
    """Needed only where the files state none, and it is not kpc/h."""


class SimulationDownload(Settings):
    """A public box at z = 0, fetched on first use."""

    download: str = Field(pattern=r"^(TNG\d+-\d(-Dark)?|(Ref|Recal|AGNdT9)L\d{4}N\d{4})$")
    """A run of IllustrisTNG, such as TNG100-1, or of EAGLE, such as RefL0100N1504."""

    @property
    def size(self) -> tuple[float, int]:
        """The side in Mpc/h, and the dark matter particles along it."""
        first, second = map(int, re.findall(r"\d+", self.download)[-2:])
        if not self.download.startswith("TNG"):
            return first * 0.6777, second
        side, particles = {50: (35, 2160), 100: (75, 1820)}.get(first, (205, 2500))
        return side, particles * 2 >> second

    def paths(self, folder: Path) -> tuple[Path, Path]:
        """Return where the snapshot and the galaxies go, within the folder of downloads."""
        run = folder / self.download
        if self.download.startswith("TNG"):
            return run / "output/snapdir_099", run / "output/groups_099"
        return run / "snapshot_028_z000p000", run / "galaxies_028.csv"


# The file of each catalogue that can be downloaded, within the folder of downloads.
CATALOG_FILES = {
    "cf3": "cf3/table3.dat",
    "cf4": "cf4/table2.tsv",
    "kt2017": "kt2017/table3.dat",
    "2mrs": "2mrs/table3.dat",
}
RA_1950, DEC_1950 = ("RAB1950", "RA1950", "al1950"), ("DEB1950", "DE1950", "Dec1950")
# The usual names of each quantity in a galaxy catalogue, in order of preference and in any letter case.
CATALOG_NAMES = {
    "pgc": ("PGC",),
    "name": ("Name", "objname", "Galaxy"),
    "glon": ("GLON", "_GLON", "l2"),
    "glat": ("GLAT", "_GLAT", "b2"),
    "ra": ("_RAJ2000", "RAdeg", "RAJ2000", "RA_ICRS", "RA", "RAh", "RAJ", "al2000", *RA_1950),
    "dec": ("_DEJ2000", "DEdeg", "DEJ2000", "DE_ICRS", "Dec", "DE", "DEd", "DEJ", "de2000", *DEC_1950),
    "sgl": ("SGLON", "SGL"),
    "sgb": ("SGLAT", "SGB"),
    "dm": ("DM", "mu", "mod0"),
    "dist": ("Dist", "Distance"),
    "e_dm": ("e_DM", "eDM", "muError", "e_mu", "e_mod0"),
    "e_dist": ("e_Dist", "e_D", "eDist", "e_Distance"),
    "e_dist_mpc": ("e_dist_mpc",),
    "e_dist_percent": ("e_dist_percent",),
    "v_gsr": ("Vgsr", "v_gsr"),
    "v_helio": ("HV", "Vhel", "HRV", "Vhelio", "v_helio", "czHelio"),
    "v_cmb": ("Vcmb", "v_cmb"),
    "b_mag": ("Bmag", "Btot", "b_mag"),
    "k_mag": ("Ksmag", "Kmag", "Ktot", "k_mag", "Ks"),
    "extinction": ("Ab", "Asf"),
    "group": ("Nest", "PGC1", "1PGC", "group"),
}
CATALOG_TITLES = {
    "cf3": "Cosmicflows-3 (Tully et al. 2016)",
    "cf4": "Cosmicflows-4 (Tully et al. 2023)",
    "kt2017": "Kourkchi & Tully (2017)",
    "2mrs": "2MRS (Huchra et al. 2012)",
}


def cmd_maps(field: str, suite: str, subset: str) -> str:
    """Return the name of a field's file in the CAMELS Multifield Dataset."""
    return f"Maps_{field}_{suite}_{subset}_z=0.00.npy"


def cmd_labels(suite: str, subset: str) -> str:
    """Return the name of the file of those maps' parameters."""
    return f"params_{subset}_{suite}.txt"


# In the order of CAMELS' files, with their ranges. The paper lists the middle two the other way round.
CAMELS_PARAMETERS = {
    "Omega_m": (0.1, 0.5),
    "sigma_8": (0.6, 1.0),
    "A_SN1": (0.25, 4.0),
    "A_AGN1": (0.25, 4.0),
    "A_SN2": (0.5, 2.0),
    "A_AGN2": (0.5, 2.0),
}

CONE_FILES = "{box}/{sight}_z{z}.fits"  # the built-in convergence maps of one model
# The folder of each noise level among the reduced cubes of Peel et al. (2019).
CUBE_FOLDERS = {0.0: "clean", 0.35: "sigma035", 0.7: "sigma070"}
CUBE_FILES = {
    (feature, scales): f"{stem}_j{scales[0]}{scales[1]}.npy"
    for feature, stem in (("pdf", "pdf"), ("peaks", "pc"))
    for scales in ((1, 5), (3, 7))
}
