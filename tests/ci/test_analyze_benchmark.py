from ci.bench import analyze


def test_analyze():
    polars, memory, *script = analyze.measure(small=True)
    assert polars.startswith("speed against polars, 200,000 rows: ")
    assert memory.startswith("peak MiB at 10 times the I/Os: ")
    assert script and all("fiologparser.py" in line for line in script)
