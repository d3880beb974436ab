"""The typed keywords are those that the native module takes."""

import re
from pathlib import Path

import pytest
import zt
from mypy import api
from zt import _options

PROGRAM = """
import zt
zt.load("a.jpg", colour="rgb")  # wrong
zt.load("a.wav", rate="high")  # wrong
zt.open("a.jpg", color="pink")  # wrong
zt.load_all("a.pt", random_flip=True)  # wrong
zt.load_batch(["a.jpg"], seed="seven")  # wrong
zt.save("a.jpg", [1], qualty=90)  # wrong
zt.load("a.jpg", color="rgb", resize=256, normalize=((0.5, 0.5, 0.5), 0.2), dtype="float16", crop=None)
zt.load("a.wav", rate=16000, seconds=(1, None))
zt.load_batch(["a.jpg"], (8, 8), crop=[(0, 0, 4, 4)], flip=[True], name="image")
zt.batches((member for _, member in zt.members("a.tar")), 8, random_crop=(0.08, 1)).close()
zt.save("a.mp4", {"video": [1]}, fps=25, format="mp4", compress=False)
"""


def test_mypy_rejects_wrong_options_and_accepts_right_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(Path(__file__).parents[1] / "python"))
    monkeypatch.chdir(tmp_path)
    Path("program.py").write_text(PROGRAM)
    # The stubs of Ray and torch take minutes to read, and have no part in this.
    Path("mypy.ini").write_text("[mypy]\n[mypy-ray.*,torch.*,pyarrow.*,PIL.*]\nfollow_imports = skip\n")
    report, _, _ = api.run(["--ignore-missing-imports", "--follow-imports=silent", "program.py"])
    refused = {int(number) for number in re.findall(r"^program.py:(\d+): error", report, re.MULTILINE)}
    assert refused == {number for number, line in enumerate(PROGRAM.split("\n"), 1) if "# wrong" in line}, (
        report
    )


@pytest.mark.parametrize(
    ("call", "typed", "named"),
    [
        (lambda **options: zt.load(b"", **options), _options.ReadOptions, set()),
        (lambda **options: zt.load_batch([], **options), _options.BatchOptions, {"resize", "on_error"}),
        (lambda **options: zt.members(b"", **options), _options.SourceOptions, set()),
        (lambda **options: zt.save("a.npy", [1], **options), _options.SaveOptions, set()),
    ],
)
def test_an_unknown_option_lists_those_that_are_typed(call, typed, named):
    with pytest.raises(TypeError, match='no option "colour"') as caught:
        call(colour="rgb")
    assert (
        set(str(caught.value).partition("the options are ")[2].split(", ")) == typed.__optional_keys__ | named
    )
