"""A table's model, asked about a file of new rows."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.commands.results import Shown
from mlp_overlap.tables.cells import distinct_names
from mlp_overlap.tables.messages import counted, listed
from mlp_overlap.tables.reading.new_rows import read_new_rows
from mlp_overlap.tables.writing import check_output, write_rows
from mlp_overlap.tracking.client.settings import client_settings
from mlp_overlap.tracking.publish.stored_models import fetched_model


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Shown):
    """`answers` has the model's outputs for each row of the file. `notes` say how that was read."""

    output: Path
    answers: pd.DataFrame
    notes: tuple[str, ...]

    def blocks(self) -> list[str | pd.DataFrame]:
        counts = self.answers["prediction"].value_counts()
        classes = listed([f"{label} ({count:,})" for label, count in counts.items()])
        wrote = f"Wrote {counted(len(self.answers), 'row')} to {self.output}"
        return [wrote, f"Predicted: {classes}.", *self.notes]


def predict(
    model: str | None = None,
    data: str | os.PathLike[str] | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Predictions:
    """Write the rows of the file `data` to `output`, in order, with the answers of a table's model.

    `model` is an address such as `models:/NAME/1` or `runs:/RUN_ID/model`, or a model's folder.
    """
    if not (model and data and output):
        raise InputError(
            "predict needs model, the address that table printed, data, a file of rows, and "
            "output, the file to write."
        )
    source, target = Path(data).expanduser(), Path(output).expanduser()
    if not source.exists():
        raise InputError(f"{source} cannot be read: there is no such file.")
    if target.exists() and target.samefile(source):
        raise InputError(f"The output would overwrite the data, {source}. Give it another name.")
    check_output(target)
    with client_settings(), fetched_model(str(model)) as stored:
        sheet, rows = read_new_rows(source, stored.layout)
        answers = stored.predict(rows)
    # A column of the file gives way to one of the model's that has its name.
    names = distinct_names([*answers, *sheet.cells])[answers.shape[1] :]
    write_rows(pd.concat([sheet.cells.set_axis(names, axis="columns"), answers], axis=1), target)
    notes = [f"The file was {note}." for note in sheet.notes]
    notes += [f"Left out {item}." for item in sheet.left_out]
    return Predictions(target, answers.reset_index(drop=True), tuple(notes))
