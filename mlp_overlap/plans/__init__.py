"""The validated description of a study, and the settings that it expands to."""

from mlp_overlap.plans.loading import PlanLike, load_plan
from mlp_overlap.plans.plan import Plan
from mlp_overlap.plans.settings import Cell, Setting, settings_of

__all__ = ["Cell", "Plan", "PlanLike", "Setting", "load_plan", "settings_of"]
