import pandas as pd

from darkmap.report.tables import markdown_table, write_csv, write_latex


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
