"""A course as a study: blocks, conditions, order, questions, blinding, and what is stored of them."""

import json
import shutil
from contextlib import ExitStack

import pygame
import pytest
from conftest import eventually
from hypothesis import given, settings
from hypothesis import strategies as st

from alight.errors import AlightError
from alight_tools.debrief.replay import replay
from basestation.assistant.decision import Mode, Reason
from basestation.assistant.models import SHIPPED, Models
from basestation.cockpit import words
from basestation.cockpit.questionnaire import Questionnaire
from basestation.config import CoreConfig
from basestation.course import logbook
from basestation.course.logbook import Logbook
from basestation.course.messages import Order, Reply
from basestation.course.plan import Course
from basestation.course.schedule import pilot_seed, schedule
from basestation.cues import Cue, Cues
from basestation.display import Display
from basestation.messages import Pad, Tick
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.reader import Recording
from basestation.recording.recorder import Recorder, Step
from basestation.supervisor.faults import Fault
from full_disk import disk_full_after
from recorded_steps import FORMAT_1, HEADER, steps
from school import GROUNDED, School, hop
from tour import Tour

STUDY = """name = "Ours"
blind = true
shuffle = "both"
seed = 7
ask_first = ["experience"]
platforms = [{ name = "a", position_m = [0, 0] }, { name = "b", position_m = [1.4, 0] }]

[[blocks]]
name = "warm-up"
practice = true
mode = "manual"
landings = ["b"]

[[blocks]]
name = "A"
mode = "manual"
landings = ["a", "b", "a"]
ask = ["tlx"]

[[blocks]]
name = "B"
mode = "assist"
policy = "classical"
landings = ["a", "b", "a"]
ask = ["tlx", "trust"]

[questionnaires]
trust = [{ id = "trust", text = "I trusted it." }, { id = "again", text = "Again?", choices = ["No", "Yes"] }]
"""


def written(folder, *changes, text=STUDY):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    folder.mkdir(exist_ok=True)
    (path := folder / "course.toml").write_text(text, "utf-8")
    return path


def go_through(sitting):
    """What was flown and asked, with a new start of the base station before each."""
    done = []
    while not (school := sitting()).standing.complete:
        done.append(school.answer() if school.standing.form else school.fly())
    return done


def test_a_study_is_flown_and_asked_in_blocks_and_stored_with_its_conditions(tmp_path):
    path = written(tmp_path)
    done = go_through(lambda: School(tmp_path, course=path, simulated_pilot=True))
    told = [getattr(each, "questionnaire", each.block) for each in done]
    a, b = [*"AAA", "tlx"], [*"BBB", "tlx", "trust"]
    assert told in (["experience", "warm-up", *a, *b], ["experience", "warm-up", *b, *a])
    book, course = Logbook.open(tmp_path), Course.named(path)
    assert {(entry.block, entry.condition, entry.practice) for entry in book.entries.values()} == {
        ("warm-up", "manual", True),
        ("A", "manual", False),
        ("B", "assist, classical", False),
    }
    assert {entry.seed for entry in book.entries.values()} == {pilot_seed(course, "ana")}
    lines = [*book.entries.values(), *book.answers]
    assert {(line.course_id, line.blind, line.simulated_pilot) for line in lines} == {(course.identity(), True, True)}
    assert "complete" in School(tmp_path, course=path).instructor.wait
    trust = next(each for each in book.answers if each.questionnaire == "trust")
    assert (trust.condition, trust.values) == ("assist, classical", {"trust": 5, "again": 2})


@settings(max_examples=40, derandomize=True)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([None, *Mode]),
    st.lists(st.lists(st.booleans(), min_size=1, max_size=5), min_size=1, max_size=4),
)
def test_any_order_has_each_landing_once_with_blocks_whole_and_practice_in_place(seed, first, practice):
    blocks = [
        {"name": n, "mode": list(Mode)[n % 3], "landings": [{"target": "a", "practice": each} for each in marks]}
        for n, marks in enumerate([[True], *practice])
    ]
    course = Course(name="c", shuffle="both", platforms=[{"name": "a", "position_m": (0, 0)}], blocks=blocks)
    order = schedule(course, seed, first)
    assert sorted(slot.number for slot in order) == list(range(1, len(course.tasks) + 1)) and order[0].number == 1
    for block in course.blocks:
        places = [place for place, slot in enumerate(order) if slot.block == block]
        assert places == list(range(places[0], places[-1] + 1))
        assert [order[place].task.practice for place in places] == [task.practice for task in block.landings]


def test_pilots_get_orders_of_their_own_which_never_change(tmp_path):
    course = Course.named(written(tmp_path))
    orders = [[slot.number for slot in schedule(course, pilot_seed(course, f"pilot {n}"))] for n in range(200)]
    assert 80 < sum(order[1] < 5 for order in orders) < 120 and len(set(map(tuple, orders))) > 50
    # A study in progress depends on these.
    assert (course.identity(), pilot_seed(course, "pilot 0"), orders[0]) == (
        "4bb0db92ae98",
        2523146442,
        [1, 6, 7, 5, 4, 2, 3],
    )


def test_a_course_is_known_by_its_content(tmp_path):
    models = ('policy = "classical"', 'models = "new"')
    identity = Course.named(written(tmp_path, models)).identity()
    assert (
        Course.named(written(tmp_path / "copy", models, ("seed = 7", "seed=7  # lucky\naids = true"))).identity()
        == identity
    )
    for change in ("1.4", "1.5"), ("seed = 7", "seed = 8"), ('"new"', '"other/new"'), ("I trusted", "I liked"):
        assert Course.named(written(tmp_path, models, change)).identity() != identity


def test_another_course_of_the_same_name_begins_again_and_says_so(tmp_path):
    School(tmp_path, course=written(tmp_path)).fly()
    other = School(tmp_path, course=written(tmp_path, ("1.4", "1.6")))
    assert other.briefing.done == 0 and "a different course with this name" in other.standing.notes[0]


def test_a_name_in_other_letters_is_the_same_pilot(tmp_path):
    path = written(tmp_path)
    first = School(tmp_path, "Zoë Ana", course=path)
    first.answer()
    first.fly()
    again = School(tmp_path, " ZOE\u0308  ana", course=path)
    assert again.briefing.model_copy(update={"id": ""}) == first.briefing.model_copy(update={"id": ""})
    assert (again.briefing.pilot, again.briefing.done, again.standing.form) == ("Zoë Ana", 1, None)


def test_answers_are_taken_once_on_the_ground_and_only_on_their_scale(tmp_path):
    school = School(tmp_path, course=written(tmp_path))
    form = school.standing.form
    values = dict.fromkeys((question.id for question in form.questions), 1) | {"drone_hours": None}
    good = Order(reply=Reply(form=form.id, values=values))
    for form_id, wrong in (form.id, values | {"flown_before": 3}), (form.id, {"flown_before": 1}), ("other", values):
        school.step(GROUNDED, Order(reply=Reply(form=form_id, values=wrong)))
    school.step(next(hop((0, 0, 0))), good)
    assert school.standing.form and "questions" in school.instructor.wait
    school.step(GROUNDED, good, good)
    assert not school.instructor.wait and len((tmp_path / logbook.ANSWERS).read_text().split("\n")) == 2
    assert Logbook.open(tmp_path).answers[0].values == values


@pytest.mark.parametrize(
    "change, words",
    [
        (("[1.4, 0]", "[140, 0]"), "centimetres"),
        (("[1.4, 0]", "[90, 0]"), "90 m apart .* centimetres"),
        (("[1.4, 0]", "[1.4, 0], size_m = [50, 50]"), "centimetres"),
        (("[1.4, 0]", "[1.4, 0], height_m = 12"), "centimetres"),
        (('practice = true\nmode = "manual"', ""), "landing 1 has no mode"),
        (('"tlx", "trust"', '"TLX"'), "small letters"),
        (('"tlx", "trust"', '"sus"'), "no questionnaire 'sus'; use one of tlx, experience, trust"),
        (('policy = "classical"', 'policy = "classical"\nmodels = "m"'), "classical policy does not use"),
        (('policy = "classical"', 'condition = "manual"'), "two conditions with different settings"),
        (('name = "B"', 'name = "A"'), "two blocks"),
        (("seed = 7", 'landings = ["a"]'), "either landings or blocks"),
        (('choices = ["No", "Yes"]', "scale = [0, 100]"), "2 to 21 whole steps"),
    ],
)
def test_a_study_that_cannot_be_meant_is_refused(tmp_path, change, words):
    with pytest.raises(AlightError, match=words):
        Course.named(written(tmp_path, change))


@pytest.mark.parametrize(
    "change, words",
    [
        (('policy = "classical"', 'models = "absent"'), "Cannot read the model file"),
        (("[1.4, 0]", "[14, 0]"), "outside the fence"),
    ],
)
def test_a_course_that_cannot_be_flown_stops_take_off_before_its_first_landing(tmp_path, change, words):
    school = School(tmp_path, course=written(tmp_path, change))
    assert words in school.instructor.wait and not school.briefing.course


def test_without_motion_capture_a_course_is_flown_but_never_scored(tmp_path):
    school = School(
        tmp_path, course=written(tmp_path, ("blind = true", "")), config=CoreConfig(mocap={"system": "none"})
    )
    briefing = school.fly()
    (entry,) = logbook.read(tmp_path).values()
    assert briefing.target and not briefing.platforms and "not scored" in school.standing.notes[0]
    assert (entry.score.result, entry.score.error_m, entry.score.platform, school.briefing.done) == (
        None,
        None,
        None,
        1,
    )


def test_what_the_first_release_stored_opens_whole_and_resumes(tmp_path):
    score = {
        "mode": "assist",
        "position": [1.0, -1.4, 0.0],
        **dict.fromkeys(("sideways_mps", "down_mps", "duration_s", "assistance_m", "braking_mps"), 0.1),
        "fenced": False,
        "result": "missed",
        "error_m": 0.4,
        "miss": "undershoot",
        "time_ratio_s_per_m": 5.0,
        "path_ratio": 1.2,
    }
    old = {"pilot": "Ana", "course": "The paper's study", "score": score, "voided": False}
    lines = [old | {"id": str(n), "number": n} for n in range(11, 21)]
    (tmp_path / logbook.NAME).write_text("".join(f"\n{json.dumps(line)}" for line in lines))
    school = School(tmp_path, "ana")
    assert (school.briefing.done, school.briefing.number, school.standing.notes) == (10, 1, [])
    assert score.items() <= school.standing.history[-1].score.model_dump(mode="json").items()
    header = Recording(FORMAT_1).header
    assert (header.briefing.policy, header.briefing.models, header.briefing.practice) == (
        "learned",
        header.models,
        True,
    )


def test_a_cut_logbook_is_said_in_the_cockpit(tmp_path):
    school = School(tmp_path)
    school.fly()
    school.fly()
    path = tmp_path / logbook.NAME
    path.write_bytes(path.read_bytes()[:-40])
    again = School(tmp_path)
    assert again.briefing.done == 1 and "spoiled at line 3" in again.standing.notes[0]


def test_a_landing_that_a_full_disk_refuses_is_written_once_there_is_room(tmp_path):
    School(tmp_path).fly()
    (entry,), ticks = logbook.read(tmp_path).values(), steps([], 60)
    before = (tmp_path / logbook.NAME).read_bytes()
    with Recorder(tmp_path, HEADER) as recorder:
        with disk_full_after(len(before) + 50):
            recorder.add(entry.model_copy(update={"id": "second"}))
            recorder.add(next(ticks))
            assert "logbook is not saved" in eventually(lambda: recorder.problem)
            assert (tmp_path / logbook.NAME).read_bytes() == before
        eventually(lambda: recorder.add(next(ticks)) or not recorder.problem)
    book = Logbook.open(tmp_path)
    assert list(book.entries) == [entry.id, "second"] and not book.problems


def test_a_full_disk_leaves_no_empty_recording_and_no_part_of_an_archive(tmp_path):
    flight = list(steps([(1, 2)], 4, Models()))
    with disk_full_after(0), Recorder(tmp_path, HEADER) as recorder:
        for step in flight:
            recorder.add(step)
    assert recorder.problem and not [path for path in tmp_path.rglob("*") if path.is_file()]


class Sitter:
    """A pilot in front of a form, with a gamepad or the keyboard."""

    def __init__(self, standing):
        self.questionnaire, self._standing, self._time = Questionnaire(), standing, 0.0

    def hold(self, seconds=0.1, key=None, armed=False, **buttons):
        for n in range(round(seconds * 30)):
            self._time += 1 / 30
            tick = Tick(time=self._time, pad=Pad(source="gamepad 0", **buttons))
            output = GROUNDED.model_copy(update={"time": self._time, "armed": armed})
            keys = {key} - {None}
            self.questionnaire.update(
                Display(tick=tick, output=output, standing=self._standing), keys, set() if n else keys
            )

    def press(self, *controls):
        for control in controls:
            self.hold(**{control: True}) if isinstance(control, str) else self.hold(key=control)
            self.hold()


@pytest.mark.parametrize(
    "left, right, confirm, back, skip",
    [
        ("choose_left", "choose_right", "take_off", "hold", "land"),
        (pygame.K_LEFT, pygame.K_RIGHT, pygame.K_RETURN, pygame.K_BACKSPACE, pygame.K_DELETE),
    ],
)
def test_a_form_is_filled_in_by_gamepad_or_keyboard(tmp_path, left, right, confirm, back, skip):
    sitter = Sitter(School(tmp_path, course=written(tmp_path, ('["experience"]', '["tlx"]'))).standing)
    sitter.press(confirm)  # nothing is chosen yet
    sitter.press(right, right, confirm, left, confirm, back, left, left, confirm, skip)
    sitter.hold(3, stick=(0, 1, 0))
    sitter.press(confirm)
    sitter.hold(3, key=pygame.K_RIGHT)
    assert sitter.questionnaire.spoken() == ["100"]
    sitter.press(confirm, right)
    sitter.hold(armed=True, take_off=True)
    assert not (sitter.questionnaire.form or sitter.questionnaire.answers or sitter.questionnaire.spoken())
    sitter.hold(take_off=True)  # still down from the flight
    assert sitter.questionnaire.answers is None
    sitter.hold()
    sitter.press(confirm)
    assert list(sitter.questionnaire.answers.values()) == [55, 40, None, 0, 100, 50]


THREE_WAYS = """name = "Three ways"
blind = true
platforms = [{ name = "far", position_m = [1.4, 0] }, { name = "home", position_m = [0, 0] }]
landings = [
    { target = "far", mode = "assist", policy = "classical" },
    { target = "home", mode = "assist", models = "ours" },
    { target = "far", mode = "manual" },
]
"""


@pytest.fixture(scope="module")
def blind_flights(tmp_path_factory):
    """Each landing is 0.4 m short. Returns the folder and the tour."""
    folder = tmp_path_factory.mktemp("blind")
    shutil.copytree(SHIPPED, folder / "ours")
    with (folder / "ours" / "manifest.json").open("a") as manifest:
        manifest.write("\n")  # so that they are another version
    with ExitStack() as stack:
        tour = Tour(stack)
        bench = tour.bench
        header = Header(format=VERSION, software="test", models=None, config=bench.config.model_dump(mode="json"))
        recorder = stack.enter_context(Recorder(folder, header))

        def record(tick, output):
            briefing = tour.instructor.standing.briefing
            recorder.add(Step(tick, output, Traffic(packets=[]), briefing, bench.core.assistant.models))

        bench.watchers.insert(0, record)
        tour.enrol(course=Course.named(written(folder, text=THREE_WAYS)))
        for n, aim_m in enumerate((1.0, 0.4, 1.0)):
            bench.take_off().fly_to((aim_m, 0), within_m=0.08)
            bench.run(1.5, stick=(0, 0, -0.5))
            tour.stop(f"descent {n}")
            tour.last_flying = bench.output
            bench.until(lambda: not bench.output.armed, stick=(0, 0, -0.5))
            bench.run(1.2)
            tour.stop(f"after {n}")
    return folder, tour


def test_each_landing_flies_its_own_policy_and_models_and_replays_exactly(blind_flights):
    folder, _ = blind_flights
    ours, shipped = Models(folder / "ours").version, Models().version
    shutil.rmtree(folder / "ours")  # the archive must do
    recordings = [Recording(path) for path in sorted(folder.glob("*.mcap"))]
    flew = [("classical", None), ("learned", ours), ("learned", shipped)]
    assert ours != shipped and [(each.config.policy, each.header.models) for each in recordings] == flew
    assert [(each.header.briefing.policy, each.header.briefing.models) for each in recordings] == flew
    assert [replay(each.path)["differing_ticks"] for each in recordings[:2]] == [0, 0]


def test_a_blind_pilot_sees_hears_and_feels_the_same_in_every_condition(blind_flights):
    _, tour = blind_flights
    assert [entry.score.result for entry in tour.instructor.standing.history] == ["safe", "safe", "floor"]
    for moment in ("descent", "after"):
        for n in range(3):
            texts, heard, display = tour.stops[f"{moment} {n}"]
            told = f"{texts} {[each for each in heard if isinstance(each, str)]}".lower()
            assert not [word for word in ("assist", "manual", "classical", "safe", "floor", " cm") if word in told]
            assert not any(
                word in display.model_dump_json(exclude={"tick"})
                for word in ('"manual"', "classical", "assist, ours", "learned")
            )
    heard = [tour.stops[f"descent {n}"][1] | tour.stops[f"after {n}"][1] for n in range(3)]
    cues = [{each for each in flight if isinstance(each, Cue)} for flight in heard]
    assert cues == [{Cue.READY, Cue.CONTROL, Cue.TOUCHDOWN}] * 3


def test_a_blind_pilot_still_gets_alerts_and_warnings(blind_flights):
    standing, output = blind_flights[1].instructor.standing, blind_flights[1].last_flying
    braking = output.assistance.model_copy(update={"reason": Reason.BRAKING})
    alarm = Fault.BATTERY_EMPTY.alert(True, 9, 12)
    display = Display.for_pilot(
        Tick(time=0), output.model_copy(update={"assistance": braking, "alerts": [alarm]}), standing
    )
    assert {"Battery empty", "Something in the way"} <= set(words.spoken(display))
    assert {Cue.ALARM, Cue.FENCE} <= set(Cues().update(display.output, display.aids))
