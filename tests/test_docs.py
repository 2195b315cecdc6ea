import re
import shutil

import pytest

from mlp_overlap.plans import Plan, load_plan, settings_of
from tests.studies import PROJECT, python

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (PROJECT / "docs" / page).read_text(encoding="utf-8")
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return found


def test_the_python_examples_run():
    names = {}
    for example in blocks("python.md", "python"):
        exec(example, names)
    assert names["study"].best_trial.user_attrs["hidden_units"] in {3, 20}


def test_the_examples_of_a_user_s_own_code_run():
    names = {}
    for example in blocks("your-own.md", "python"):
        exec(example, names)
    assert len(names["preview"].tasks) == 4 * (3 + 2)
    assert 0 < names["mine"].bayes_error < 0.4


@pytest.mark.slow
def test_the_tutorial_runs_and_its_model_scores_as_advised(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in blocks("tutorial.md", "python"):
        exec(example, names)
    assert names["result"].comparison.outcome == "duration"
    assert (
        0.13 < names["error"] < 0.22
    )  # The Bayes error is 0.15, and one sample's luck adds to it.


@pytest.mark.slow
def test_the_readme_s_further_commands_run_as_written(tmp_path):
    text = (PROJECT / "README.md").read_text(encoding="utf-8")
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    for script in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)[1:]:
        call = "import subprocess, sys; subprocess.run(sys.argv[1], shell=True, check=True)"
        done = python("-c", call, f"set -e\n{script}", cwd=tmp_path)
        assert done.returncode == 0, done.stderr


def test_the_example_plans_are_valid_and_the_three_layouts_agree(tmp_path):
    problems = []
    for example in blocks("plans.md", "yaml"):
        (tmp_path / "plan.yaml").write_text(example)
        problems.append(settings_of(load_plan(tmp_path / "plan.yaml"))[0].problem.to_dict())
    assert problems[2] == problems[3] == problems[4]


def test_every_key_of_a_plan_is_documented():
    text = (PROJECT / "docs" / "plans.md").read_text(encoding="utf-8")
    assert [key for key in Plan.model_fields if f"`{key}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
