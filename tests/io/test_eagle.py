import numpy as np
import pandas as pd
import pytest

from darkmap.errors import InputError
from darkmap.io.snapshot import open_snapshot
from darkmap.io.subhaloes import read_subhaloes


def test_subfind_files_and_the_database_agree(eagle_snapshot, eagle_galaxies, eagle_subfind, tmp_path):
    path = tmp_path / "galaxies.csv"
    spurious = eagle_galaxies[:1].assign(Spurious=1, GalaxyID=-1)
    table = pd.concat([spurious, eagle_galaxies]).to_csv(index=False)
    path.write_text(
        f"#OK\n#SQL= SELECT SnapNum, Velocity_x\n#COLUMN 1 name=GalaxyID JDBC_TYPE=-5\n{table}#OK\n"
    )
    for source in (path, eagle_subfind):
        found = read_subhaloes(source, open_snapshot(eagle_snapshot))
        np.testing.assert_allclose(found.position, eagle_galaxies.filter(like="Centre") * 0.6777)
        np.testing.assert_allclose(found.velocity, eagle_galaxies.filter(like="Velocity"))
        np.testing.assert_allclose(found.stellar_mass, eagle_galaxies["MassType_Star"] * 0.6777)
        np.testing.assert_allclose(found.mass, found.stellar_mass + 0.6777e12)
        np.testing.assert_array_equal(found.central, eagle_galaxies["SubGroupNumber"] == 0)


@pytest.mark.parametrize(("chunk", "message"), [(1, "lacks 1 of 3 chunks"), (2, "hold 150 subhaloes")])
def test_a_missing_subfind_chunk_is_refused(eagle_snapshot, eagle_subfind, chunk, message):
    (eagle_subfind / f"eagle_subfind_tab_028_z000p000.{chunk}.hdf5").unlink()
    with pytest.raises(InputError, match=message):
        read_subhaloes(eagle_subfind, open_snapshot(eagle_snapshot))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(SnapNum=27), "another SnapNum"),
        (lambda table: pd.concat([table, table]), "ApertureSize = 30"),
        (lambda table: table.assign(**table.filter(like="Centre") * 0.6777), "without h"),
        (lambda table: table.drop(columns="Velocity_y"), "no column Velocity_y"),
        (
            lambda table: table.assign(Velocity_y=table["Velocity_y"].mask(table.index == 3)),
            "blank value on line 5",
        ),
    ],
)
def test_a_wrong_table_is_refused(eagle_snapshot, eagle_galaxies, tmp_path, change, message):
    change(eagle_galaxies).to_csv(tmp_path / "galaxies.csv", index=False)
    with pytest.raises(InputError, match=f"galaxies.csv.*{message}"):
        read_subhaloes(tmp_path / "galaxies.csv", open_snapshot(eagle_snapshot))
