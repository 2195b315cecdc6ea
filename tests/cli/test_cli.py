import tomllib
from importlib.metadata import version

import mlflow
import pytest
from packaging.version import Version
from ruamel.yaml import YAML

from mlp_overlap import sweep
from mlp_overlap.cli.main import run
from tests.studies import PROJECT, TINY, assert_whole, measures_of, python


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["sweep", "--help"], 0, "--bayes-error"),
        (["sweep", "--epocs", "3"], 2, "Did you mean --epochs"),
        (["sweep", "--sigma", "0"], 2, "sigma cannot be 0"),
    ],
)
def test_help_and_bad_options_need_no_tensorflow(arguments, code, message):
    done = python("-X", "importtime", "-m", "mlp_overlap", *arguments)
    assert done.returncode == code
    assert message in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert "| tensorflow" not in done.stderr.replace("  ", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep", "--replicates", "1"], "replicates must be at least 2"),
        (["sweep", "--bayes_error=0.7"], "limit of 0.5"),
        (["sweep", "--epochs", ""], "epochs cannot be empty"),
        (["sweep", "--epochs", "-5"], "epochs cannot be -5"),
        (["sweep", "--plan", "[red]missing.yaml"], "[red]missing.yaml is neither a file nor"),
        (["sweep", "--workers", "0"], "workers must be between"),
        (["table", "--data", "missing.csv", "--target", "y"], "missing.csv cannot be read"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, capsys):
    assert run(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_dry_run_shows_the_work_and_logs_nothing(capsys, fresh_store):
    assert run(["sweep", "--dry_run", "true", "--optimizer", "adam,sgd"]) == 0
    assert "3,200 networks" in capsys.readouterr().out
    assert not mlflow.MlflowClient().search_runs(["0"])


def test_output_survives_a_terminal_that_is_not_unicode():
    done = python("-m", "mlp_overlap", "sweep", "--dry-run", env={"PYTHONIOENCODING": "ascii"})
    assert "40 curves x 40 replicates" in done.stdout


def test_mlflow_run_from_another_folder_fills_its_own_run_quietly(tmp_path, monkeypatch):
    folder = tmp_path / "my folder"
    folder.mkdir()
    (folder / "my plan.yaml").write_text("weight_decay: 1e-3\nepochs: 7\n")
    options = TINY | {"plan": "my plan.yaml", "learning_rate": "1e-2", "quiet": "true"}
    done = python(
        *("-m", "mlflow", "run", PROJECT, "--env-manager", "local", "--experiment-name", "a b"),
        *(part for key, value in options.items() for part in ("-P", f"{key}={value}")),
        cwd=folder,
        env={"MLFLOW_TRACKING_URI": "sqlite:///relative.db"},
    )
    assert done.returncode == 0, done.stderr
    assert "Training" not in done.stderr
    if Version(version("tensorflow")) >= Version("2.22"):  # Older libraries announce themselves.
        assert [line for line in done.stderr.splitlines() if " INFO mlflow." not in line] == []
    assert not (PROJECT / "relative.db").exists()
    in_this_process = sweep(**TINY, learning_rate=0.01, weight_decay=0.001)
    assert in_this_process.verdict in done.stdout

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder / 'relative.db'}")
    (parent,) = mlflow.search_runs(
        experiment_names=["a b"],
        filter_string="tags.mlp_overlap.role = 'sweep'",
        output_format="list",
    )
    assert parent.data.tags["mlflow.project.entryPoint"] == "main"
    assert parent.info.run_name == "sweep my plan"
    assert_whole(parent.info.run_id, curves=4, checkpoints=4)
    assert measures_of(parent.info.run_id).equals(in_this_process.measures)


def test_conda_installs_what_pip_does():
    dependencies = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"][
        "dependencies"
    ]
    assert YAML().load(PROJECT / "conda.yaml")["dependencies"][-1]["pip"] == [*dependencies, "."]


def test_entry_points_are_one_line_without_shell_syntax():
    for name, entry in YAML().load(PROJECT / "MLproject")["entry_points"].items():
        command = "sweep" if name == "main" else name
        assert entry["command"] == f"python -m mlp_overlap {command} --workdir {{workdir}}"
