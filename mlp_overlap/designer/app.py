"""The page, the questions that it may ask, and the guard that turns other pages away."""

import secrets
import threading
from typing import Any

import numpy as np
from flask import Flask, Response, abort, request
from pydantic import ValidationError
from pydantic_core import to_json

from mlp_overlap._core.errors import InputError
from mlp_overlap.designer import drawing, truth
from mlp_overlap.designer.draft import MAX_SIDE, Draft
from mlp_overlap.designer.examples import EXAMPLES
from mlp_overlap.designer.plan_file import PlanFile
from mlp_overlap.problems.layouts import random_layout
from mlp_overlap.problems.problem import MAX_CLASSES

Json = dict[str, Any]

_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"


def create_app(file: PlanFile) -> Flask:
    app = _guarded_app()
    saving = threading.Lock()  # Two saves at once would share a temporary file.

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/open")
    def open_plan() -> Json:
        return {
            "file": str(file.path),
            "exists": file.path.exists(),
            "commands": file.commands,
            "draft": file.draft().model_dump(),
            "examples": {name: draft.model_dump() for name, draft in EXAMPLES.items()},
            "colours": drawing.COLOURS,
            "margin": drawing.MARGIN,
            "max_side": MAX_SIDE,
            "max_classes": MAX_CLASSES,
        }

    @app.post("/api/preview")
    def preview() -> Response:
        return Response(
            to_json(truth.preview(file.keys(), _posted_draft())), mimetype="application/json"
        )

    @app.post("/api/convert")
    def convert() -> Json:
        draft = truth.in_other_measure(file.keys(), _posted_draft())
        return draft.model_dump(include={"measure", "overlaps", "shown"})

    @app.post("/api/randomise")
    def randomise() -> Json:
        draft = _posted_draft()
        layout = random_layout(np.shape(draft.layout), draft.classes, seed=secrets.randbits(32))
        return {"layout": layout.tolist()}

    @app.post("/api/save")
    def save() -> Json:
        with saving:
            file.save(_posted_draft())
        return {}

    @app.errorhandler(InputError)
    def explain(error: InputError) -> tuple[Json, int]:
        return {"error": str(error)}, 422

    return app


def _guarded_app() -> Flask:
    app = Flask(__name__)
    # Checking Host stops a site that has pointed its own name at this machine.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1_000_000)

    @app.before_request
    def refuse_other_pages() -> None:
        # A browser names the origin of every POST, but not of a page's own GET.
        own = f"http://{request.host}"
        if request.origin != own and (request.origin or request.method not in {"GET", "HEAD"}):
            abort(403, "The editor answers only its own page.")

    @app.after_request
    def confine_page(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def _posted_draft() -> Draft:
    try:
        return Draft.model_validate_json(request.get_data())
    except ValidationError as error:
        raise InputError(f"That is not a draft: {error.errors()[0]['msg']}.") from None
