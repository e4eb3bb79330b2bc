"""However an editor saves a scene, keyframes or a pipeline, it means the same or is refused with
the cause."""

import pytest

from fuzz import seeds

SCENE = '{\n "spimray": 1,\n "azimuth": 30.5,\n "text": "5 µm"\n}\n'
KEYS = '[{"frame": 0, "zoom": 1},\n {"frame": 4, "zoom": 3, "turn": "shortest"}]\n'
STEPS = "# Nuclei\nmedian:size=3 # first\n\ngaussian:sigma=0.5um\nflip\n"
SAVINGS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "marked": lambda text: text.encode("utf-8-sig"),
    "padded": lambda text: text.replace("\n", " \t\n \n").strip().encode(),
}


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_line_ends_and_marks_change_nothing(replay, saved):
    command = replay("scene", files={"s.json": saved(SCENE)})[0]
    assert command == "spimray render --azimuth=30.5 --text='5 µm'"
    assert replay("keyframes", saved(KEYS)) == ["frame 2: spimray render --zoom=2"]
    steps = replay("filters", files={"p.txt": saved(STEPS)})[:3]
    assert steps == ["step median:size=3", "step gaussian:sigma=0.5um", "step flip"]


def test_a_mark_does_not_hide_the_first_row_of_a_lookup_table(replay):
    table = SAVINGS["marked"]("0 0 0\n9 9 9\n")
    assert (
        replay("scene", '{"spimray": 1, "color": "a.lut"}', {"a.lut": table})[-1] == "picture 7x6"
    )


def test_a_micro_sign_from_windows_is_a_unit(replay):
    """As a count of voxels, 1.5 would be refused."""
    lines = replay("filters", files={"p.txt": "median:size=1.5µm".encode("cp1252")})
    assert lines[-1] == "result uint16 5x6x7"


def test_the_case_of_a_turn_is_free(replay):
    keys = '[{"frame": 0, "roll": 20}, {"frame": 2, "roll": 380, "turn": "Shortest"}]'
    assert replay("keyframes", keys) == ["frame 1: spimray render --roll=20"]


@pytest.mark.parametrize(
    ("target", "content", "cause"),
    [
        ("scene", SCENE.encode("utf-16"), "it is UTF-16; save it as UTF-8"),
        ("filters", STEPS.encode("utf-16"), "it is UTF-16; save it as UTF-8"),
        ("scene", SCENE.encode("cp1252"), "line 4: unable to decode byte 0xb5"),
        ("scene", SCENE.encode("cp1252"), "; save the file as UTF-8"),
        ("scene", SCENE.replace('m"\n', 'm",\n'), "near '}'; remove the comma before it"),
        ("scene", "// Figure 2\n" + SCENE, "; JSON has no comments"),
        ("scene", SCENE.replace("5 µm", r"C:\data"), r"; write / or \\ in a path"),
        ("scene", SCENE.replace("5 µm", r"\u0000"), r"line 4: a text holds \u0000"),
        ("scene", SCENE.replace("5 µm", ""), "option 'text': it is empty"),
        ("scene", SCENE.replace("1,", '"1",'), '"spimray": 1, a number without quotes'),
        ("keyframes", KEYS.replace("4", '"4"'), '"frame" is a text; write its number without'),
        ("keyframes", KEYS.replace("}]", "},]"), "near ']'; remove the comma before it"),
    ],
)
def test_a_refusal_names_the_cause(replay, target, content, cause):
    given = {"text": content} if target == "keyframes" else {"files": {"in": content}}
    [line] = replay(target, **given)
    assert line.startswith("error: ") and cause in line


def test_the_target_for_annotations_reads_and_draws_its_seeds(replay):
    session = seeds.TRACKMATE.format("".join(map(seeds.SPOT.format, range(3))))
    assert replay("marks", "v", {"tracks": session}) == ["3 marks, 2 links, 1 groups"]
