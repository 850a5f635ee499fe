def test_the_mat_file_that_researchers_pass_around(ssctv, mirror, tmp_path):
    source = mirror / "ExtendedYaleB.mat"
    output = ssctv(
        "cluster", source, "-k", 38, "--shape", "48x42", "--truth", source, "--out", tmp_path
    ).stdout
    assert "2414 samples in columns" in output and "column-major" in output and "SCE 0." in output
