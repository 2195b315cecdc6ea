"""Still pictures, for the places where a script cannot run."""

from matplotlib.figure import Figure

from mlp_overlap.networks.task import Curve
from mlp_overlap.report.theme import title_of


def learning_picture(curve: Curve) -> Figure:
    figure = Figure()
    plot = figure.subplots()
    means = curve.frame().groupby("epoch").mean()
    for name in ("train_loss", "val_loss"):
        plot.semilogx(means[name], label=title_of(name))
    plot.set(xlabel="Epochs", ylabel="Loss")
    plot.legend()
    return figure
