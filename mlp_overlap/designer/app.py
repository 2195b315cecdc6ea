"""The page, the questions that it may ask, and the guard that turns other pages away."""

import secrets
import shlex
import threading
from typing import Any, TypeVar

import numpy as np
from flask import Flask, Response, abort, request
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from mlp_overlap._core.errors import InputError
from mlp_overlap.designer import drawing, truth
from mlp_overlap.designer.draft import MAX_SIDE, Draft
from mlp_overlap.designer.examples import EXAMPLES
from mlp_overlap.designer.merging import ConflictError, Side, Version
from mlp_overlap.designer.plan_file import PlanFile
from mlp_overlap.problems.layouts import random_layout
from mlp_overlap.problems.problem import MAX_CLASSES

Json = dict[str, Any]
Posted = TypeVar("Posted", bound=BaseModel)

_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"


class _Save(BaseModel):
    draft: Draft
    base: Version
    prefer: Side | None = None


def create_app(file: PlanFile) -> Flask:
    app = _guarded_app()
    saving = threading.Lock()  # Two saves at once would share a temporary file.

    @app.before_request
    def refuse_pages_of_other_files() -> None:
        # A tab may outlive its editor, and another editor may take the port.
        if request.method == "POST" and request.args.get("file") != str(file.target):
            abort(410, "The editor at this address now has another file open.")

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/open")
    def open_plan() -> Json:
        version = file.version()
        return {
            "file": str(file.path),
            "target": str(file.target),
            "reopen": f"mlp-overlap design {shlex.quote(str(file.target))}",
            "commands": file.commands,
            "version": version.model_dump(),
            "draft": (version.draft or EXAMPLES["easy"]).model_dump(),
            "examples": {name: draft.model_dump() for name, draft in EXAMPLES.items()},
            "colours": drawing.COLOURS,
            "margin": drawing.MARGIN,
            "max_side": MAX_SIDE,
            "max_classes": MAX_CLASSES,
        }

    @app.post("/api/preview")
    def preview() -> Response:
        return Response(
            to_json(truth.preview(file.keys(), _posted(Draft))), mimetype="application/json"
        )

    @app.post("/api/convert")
    def convert() -> Json:
        draft, remark = truth.in_other_measure(file.keys(), _posted(Draft))
        changes = draft.model_dump(include={"measure", "overlaps", "shown"})
        return {"changes": changes, "remark": remark}

    @app.post("/api/randomise")
    def randomise() -> Json:
        draft = _posted(Draft)
        layout = random_layout(np.shape(draft.layout), draft.classes, seed=secrets.randbits(32))
        return {"layout": layout.tolist()}

    @app.post("/api/save")
    def save() -> Json:
        asked = _posted(_Save)
        with saving:
            return file.save(asked.draft, asked.base, asked.prefer).model_dump()

    @app.errorhandler(InputError)
    def explain(error: InputError) -> tuple[Json, int]:
        return {"error": str(error)}, 409 if isinstance(error, ConflictError) else 422

    return app


def _guarded_app() -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=1_000_000)

    @app.before_request
    def refuse_other_pages() -> None:
        # This stops a site that has pointed its own name at this machine. Flask's TRUSTED_HOSTS
        # would too, but versions before 3.1 ignore it without a word.
        if request.host.partition(":")[0] not in {"127.0.0.1", "localhost"}:
            abort(400, "The editor answers only at 127.0.0.1.")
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


def _posted(kind: type[Posted]) -> Posted:
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        raise InputError(f"That is not a draft: {error.errors()[0]['msg']}.") from None
