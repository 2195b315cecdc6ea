import numpy as np
import pytest

from mlp_overlap import GridProblem, InputError, MixtureProblem, NoisyProblem
from mlp_overlap.plans import load_plan, settings_of
from mlp_overlap.plans.files import dump_plan
from mlp_overlap.plans.loading import SHIPPED
from mlp_overlap.plans.spaces import count_candidates
from mlp_overlap.problems import NAMED


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "study.yaml"
        path.write_bytes(text.encode(encoding))
        return load_plan(path, **options)

    return read


@pytest.mark.parametrize("name", SHIPPED)
def test_a_resolved_plan_reads_back_as_itself(name, read):
    plan = load_plan(name)
    assert read(dump_plan(plan.to_dict())) == plan


def test_verley_has_the_paper_s_3200_measures():
    plan = load_plan("verley")
    assert (
        len(settings_of(plan)) * plan.replicates * plan.n_widths * len(plan.checkpoint_epochs)
        == 3200
    )


def test_lists_expand_to_a_factorial_plan_whose_recipes_share_samples():
    settings = settings_of(
        load_plan(
            bayes_error=[0.1, 0.2], cells="2x2,3x3", optimizer="adam,sgd", train_size=[50, 99]
        )
    )
    assert len({s.label for s in settings}) == 16
    assert len({s.source for s in settings}) == 8
    last = settings[-1]
    assert (last.factors["optimizer"], last.source.sizes.train) == ("sgd", 99)
    assert (last.problem.layout.shape, last.bayes_error) == ((3, 3), 0.2)


def test_samples_do_not_depend_on_the_rest_of_the_plan():
    small = settings_of(load_plan(bayes_error=0.2, replicates=2))[0].source
    large = settings_of(load_plan(bayes_error=[0.1, 0.2], replicates=9, val_size=7))[1].source
    assert np.array_equal(small.replicate(1).train.x, large.replicate(1).train.x)
    draws = [rows.x[0, 0] for index in range(2) for rows in small.replicate(index)]
    assert len(set(draws)) == 6


def test_the_layout_is_the_same_at_every_overlap_and_seed():
    layouts = {
        s.problem.layout.tobytes() for seed in (0, 1) for s in settings_of(load_plan(seed=seed))
    }
    assert len(layouts) == 1


def test_options_override_only_what_they_name(read):
    plan = read("sigma: 0.1\nepochs: 50\nlayout: [0, 1]", bayes_error="0.1,0.3", epochs=None)
    assert (plan.sigma, plan.bayes_error, plan.epochs) == (None, (0.1, 0.3), 50)
    assert load_plan("quick", problem="Waveform").bayes_error is None


def test_the_bayes_error_includes_the_label_noise():
    (setting,) = settings_of(load_plan(bayes_error=0.2, label_noise=0.1, irrelevant_features=3))
    assert (setting.bayes_error, setting.source.n_features) == (0.2, 5)


@pytest.mark.parametrize(
    "problem",
    [
        GridProblem([[0, 1], [2, -1]], 0.2, bounds=[(0, 1), (5, 7)]),
        NoisyProblem(MixtureProblem([[0], [1]], [0, 1], [1, 2], [3, 1]), 2, 0.1),
        NAMED["ripley"](),
    ],
    ids=repr,
)
def test_a_problem_object_can_stand_in_a_plan(problem):
    (setting,) = settings_of(load_plan("quick", problem=problem))
    assert setting.problem.to_dict() == problem.to_dict()


@pytest.mark.parametrize(
    ("checkpoints", "epochs"),
    [
        (3, (1, 10, 100)),
        ("20,5", (5, 20, 100)),
        ([40], (40, 100)),
        ("every:30", (30, 60, 90, 100)),
        ({"every": 50, "at": [1, 500]}, (1, 50, 100)),
        (500, tuple(range(1, 101))),
    ],
)
def test_checkpoints_end_at_the_last_epoch(checkpoints, epochs):
    assert load_plan(checkpoints=checkpoints, epochs=100).checkpoint_epochs == epochs


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_type_it(encoding, read):
    text = (
        "# café\r\nLearning-Rate: 1e-3\r\nepochs: 1e3\r\nhidden units: 2:50\r\noptimizer: SGD\r\n"
    )
    assert read(text, encoding) == load_plan(
        name="study", learning_rate=0.001, epochs=1000, optimizer="sgd"
    )


def test_strategies_and_tune_read_alike_from_a_file_and_from_options(read):
    plan = read("strategies: [Size, decay, {batch size: [8, full]}]\ntune: {init_scale: [1, 2]}")
    options = {"strategies": "size,decay,{batch_size: [8, full]}", "tune": "init_scale: [1, 2]"}
    assert plan == load_plan(name="study", **options) == read(dump_plan(plan.to_dict()))
    assert (plan.pair, plan.chosen_knobs[1:]) == (
        ("size", "decay"),
        ("weight_decay", "batch_size", "init_scale"),
    )
    # Ten widths, seven more decays and one more batch size, each at two initial scales.
    assert count_candidates(plan) == (10 + 7 + 1) * 2


def test_a_plan_names_a_builder_without_running_it(read, tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit")
    plan = read("model: mine.py:build\ndropout: [0, 0.5]\nactivation: gelu\nlearning_rate: 0.1")
    assert plan.model.reference == f"{tmp_path / 'mine.py'}:build"
    assert [plan.arguments_in(s.factors) for s in settings_of(plan)][::4] == [
        {"dropout": rate, "activation": "gelu"} for rate in (0, 0.5)
    ]
    assert (plan.knobs({})["learning_rate"], plan.knobs({})["optimizer"]) == (0.1, None)
    assert read(dump_plan(plan.to_dict())) == plan


@pytest.mark.parametrize("key", ["hidden_units", "layout_seed", "checkpoints", "cells"])
def test_an_endless_range_is_refused_without_being_listed(key):
    with pytest.raises(InputError, match="10,000 values at most"):
        load_plan(**{key: range(1, 10**30)})


def test_a_picture_reads_as_the_plot_looks(read):
    picture = settings_of(read("layout: |\n  1 1\n  0 .\n  0 2\nsigma: 0.01"))[0].problem
    lists = settings_of(read("cells: 2x3\nprototypes: [[1, 3], [5, 6], [2]]\nsigma: 0.01"))[
        0
    ].problem
    assert picture.to_dict() == lists.to_dict()
    top_left, bottom_right = picture.posterior([[0.1, 0.9], [0.9, 0.1]]).argmax(axis=1)
    assert (top_left, bottom_right) == (1, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learnig_rate: 1", "Did you mean learning_rate"),
        ("colour: 1", "colour is not a key of a plan.$"),
        ("strategies: [size, duraton]", "Did you mean duration"),
        ("strategies: [size, size]", "listed twice"),
        ("strategies: [size, {dropout: [0.1]}]", "dropout is not a knob"),
        ("strategies: [size, {learning_rate: [0, 1]}]", "learning_rate cannot be 0"),
        ("strategies: [size, {loss: [squared_error]}]", "must mean the same for all"),
        ("strategies: [size, decay]\nweight_decay: [0, 1]", "makes it a factor"),
        ("strategies: [size, decay]\ntune: {weight_decay: [0, 1]}", "in tune and in strategies"),
        ("strategies: [decay, {weight_decay: [0, 1]}]", "Two strategies choose weight_decay"),
        ("model: m:f\narguments: [dropout: 0.2]", "give each knob with its values"),
        ("tune: {decay: [0, 1]}", "Did you mean weight_decay"),
        ("metric: auc", "this study measures excess_error"),
        ("arguments: {dropout: 0.1}", "name it in model"),
        ("sigma: 0", "sigma cannot be 0: it must be greater than 0"),
        ("bayes_error: 0.6", "bayes_error 0.6 cannot be reached.*0.5"),
        ("sigma: 1\nbayes_error: 0.1", "not both"),
        ("classes: 3\nlayout: [0, 1]", "class 2 has no cell"),
        ("classes: 17", "17 classes need a cell each"),
        ("problem: ripley\nsigma: 1", "sigma does not apply"),
        ("weight_decay: 0,001", "ambiguous"),
        ("train_size: 1,500", "ambiguous"),
        ("epochs: 5\nEpochs: 6", "twice"),
        ("epochs: 5\nepochs: 6", "line 2"),
        ("epochs: true", "must be a number"),
        ("epochs:", "no value"),
        ("learning_rate: .nan", "finite"),
        ("hidden_units: 50:2", "LOW:HIGH"),
        ("layout: |\n  0 1\n  1", "row 2"),
        ("name: !!python/object/apply:os.getcwd []", "line 1"),
        ("seed: &a 1\nepochs: *a", "alias"),
        ("format: 2", "Upgrade"),
        ("- 1", "key: value"),
        (f"layout_seed: {list(range(200))}", "800 settings .*limit of 500"),
        ("cells: 1000x1000", "limit of 100,000"),
        ("train_size: 2e6", "values in one dataset.*limit"),
        ("epochs: 100000\ncheckpoints: {every: 1}", "checkpoints.*limit"),
    ],
)
def test_bad_plans_name_their_fault(text, message, read):
    with pytest.raises(InputError, match=message):
        settings_of(read(text))
