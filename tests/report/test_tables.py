import pandas as pd

from darkmap.report.tables import inert, markdown_table, write_csv, write_latex


def test_a_catalogues_name_stays_text(tmp_path, provenance):
    provenance = provenance | {"catalog": r"=1+1,\input{x}_100%.csv"}
    write_csv(tmp_path / "t.csv", [{"model": "a", "bias": -0.25}], provenance)
    assert pd.read_csv(tmp_path / "t.csv").values.tolist() == [
        ["a", -0.25, "'" + provenance["catalog"], "a test box"]
    ]
    write_latex(tmp_path / "t.tex", ["a"], [["1"]], "Caption.", provenance)
    assert r"=1+1,\textbackslash{}input\{x\}\_100\%.csv" in (tmp_path / "t.tex").read_text()


def test_text_stays_text_in_markdown():
    table = markdown_table(["a|b", "*c*"], [["<img src=x>\n[d](e)", "x < 1 other_physics"]])
    assert table.splitlines() == [
        r"| a\|b | \*c\* |",
        "|---|---|",
        r"| \<img src=x> \[d\](e) | x < 1 other_physics |",
    ]


def test_signed_numbers_and_angles_are_no_formulae():
    numbers, formulae = (
        ["-3.50", "+1e-3", "-00:30:12.5", "+12d23m28s", "-", "M-31"],
        ["-1+2", "+A1", "=1", "@x", "-1*cmd|x"],
    )
    assert [inert(text) == text for text in numbers + formulae] == [True] * 6 + [False] * 5
