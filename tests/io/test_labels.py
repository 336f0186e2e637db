import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.io.labels import read_labels

CLEAN = "#Name Omega_m sigma_8 seed\n  LH_0 0.309 0.979 0\n  LH_1 0.3026 0.9394 1\n"


def labels_of(tmp_path, text, *parameters):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    return read_labels(tmp_path / "labels.txt", "LH", parameters or None)


def test_the_three_real_forms_agree_and_name_the_swapped_columns(real_data):
    names = (
        "CosmoAstroSeed_IllustrisTNG_L25n256_LH",
        "old_CosmoAstroSeed_IllustrisTNG",
        "params_LH_IllustrisTNG",
    )
    first, *others = (read_labels(real_data / f"camels/{name}.txt", "LH") for name in names)
    assert first.shape == (1000, 6) and all(first.equals(other) for other in others)
    assert first["A_AGN1"].max() > 3.9 and first["A_SN2"].max() < 2
    assert len(read_labels(real_data / "camels/old_CosmoAstroSeed_SIMBA.txt", "CV")) == 27


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffname,OMEGA_M,Sigma8\r\nLH_0,0.309,0.979\r\n\r\nlh_1,0.3026,0.9394\r\n,,\r\n",
        "My suite of 2 runs\n\nsigma_8;Omega_m\n0,979;0,309\n0,9394;0,3026\n",
        "Omega_m\tsigma_8\n3.09e-1\t0.979\n# a remark\n0.3026\t0.9394",
        'My suite,\n"Omega_m", "sigma_8"\n0.309, 0.979\n0.3026, 0.9394\n',
        "Omega_m sigma_8\n0,309 0,979\n0,3026 0,9394\n",
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(tmp_path, text):
    found = labels_of(tmp_path, text)
    assert list(found.index) == ["LH_0", "LH_1"]
    np.testing.assert_allclose(found[["Omega_m", "sigma_8"]], [[0.309, 0.979], [0.3026, 0.9394]])


def test_parameters_choose_named_columns_and_name_bare_ones(tmp_path):
    assert labels_of(tmp_path, CLEAN, "sigma_8").to_dict("list") == {"sigma_8": [0.979, 0.9394]}
    assert labels_of(tmp_path, "1 2 3\n4 5 6\n", "a", "b").to_dict("list") == {"a": [1, 4], "b": [2, 5]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("1 2 3\n4 5 6\n", "3 columns and no header"),
        (CLEAN + "LH_2 0.3\n", "line 4: 2 values"),
        (CLEAN + "LH_1 0.3 0.8 2\n", "line 4: a value is missing or the name is repeated"),
        (CLEAN + "LH_2 nan 0.8 2\n", "line 4: a value is missing"),
        (CLEAN + "LH_2 O.3 0.8 2\n", "line 4: Omega_m is 'O.3'"),
        (CLEAN.replace("0.979", "O.979"), "line 2"),
        (CLEAN.replace("LH", "CV"), "no simulation named like LH_0"),
        (CLEAN.replace("sigma_8", "omega_m"), "exactly one column Omega_m"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=f"labels.txt.*{message}"):
        labels_of(tmp_path, text)


def test_the_names_may_stand_in_any_column_beside_remarks(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "Remarks,Omega_m,Name,sigma_8\nchecked,0.3,LH_1,0.8\nredone,0.2,LH_0,0.7\n"
    )
    expected = {"Omega_m": {"LH_1": 0.3, "LH_0": 0.2}, "sigma_8": {"LH_1": 0.8, "LH_0": 0.7}}
    assert read_labels(tmp_path / "mine.csv", "LH").to_dict() == expected
