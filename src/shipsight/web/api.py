"""`detect`, `classify` and `ask` over HTTP. The upload is deleted when its job ends."""

import asyncio
import copy
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response

from shipsight.pipeline.pictures import classify as classify_pictures
from shipsight.web.downloads import write_results
from shipsight.web.jobs import Job
from shipsight.web.library import Library
from shipsight.web.responses import Answer, Format, Held, JobStatus, Question, as_download, as_json
from shipsight.web.uploads import MULTIPART, Picture, Search, kept_ais

Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the result, before giving the job.")]
PENDING: dict[int | str, dict[str, Any]] = {
    202: {"model": JobStatus, "description": "Not finished yet. Location names the job."},
    413: {"description": "The upload is too large."},
    422: {"description": "The file or an option can't be used. `detail` says why."},
    503: {"description": "The queue is full."},
}

router = APIRouter(prefix="/api", tags=["one image"], responses=PENDING)


class Detection(Search):
    masks: bool = False
    classify: bool = False
    format: Format | None = None


class Asking(Search):
    question: Question


@router.post("/detect")
async def detect(form: Annotated[Detection, MULTIPART], library: Held, wait: Wait = 30) -> Response:
    """Find the ships. The result is `{"ships": [...]}` with the CSV's columns, or a file if `format` is given."""

    def work(image: Path, folder: Path, job: Job) -> Response:
        share = 1 / (1 + form.classify + form.masks)
        inventory = library.inventory(image, form.settings() | {"ais": kept_ais(folder)}, job, share, None)
        for wanted, add in ((form.classify, inventory.typed), (form.masks, inventory.outlined)):
            if wanted:
                add(inventory.known, lambda done: job.advance(share * done))
        if form.format:
            path = write_results(inventory.known, form.format, folder)
            return as_download(path.name, path.read_bytes())
        return as_json({"ships": inventory.known.records(form.masks), "reading": inventory.image.reading})

    return await _run(library, form, work, wait)


@router.post("/classify")
async def classify(form: Annotated[Picture, MULTIPART], library: Held, wait: Wait = 30) -> Response:
    """Judge a picture of a ship, and name its type. The result has the CSV's columns."""

    def work(image: Path, _folder: Path, _job: Job) -> Response:
        models = {"model": library.models["classifier"], "knowledge": library.models["knowledge"]}
        return as_json(classify_pictures(image, **models, **form.reading())[0].record() | {"image": image.name})

    return await _run(library, form, work, wait)


@router.post("/ask", response_model=Answer)
async def ask(form: Annotated[Asking, MULTIPART], library: Held, wait: Wait = 30) -> Response:
    """Answer one question. For several, add the image to /api/scenes, which analyses it once."""

    def work(image: Path, folder: Path, job: Job) -> Response:
        inventory = library.inventory(image, form.settings() | {"ais": kept_ais(folder)}, job, 0.9, None)
        return as_json(library.assistant(inventory).ask(form.question).record())

    return await _run(library, form, work, wait)


@router.get("/jobs/{id}", response_model=JobStatus)
async def job_status(id: str, library: Held) -> Response:
    return as_json(_job(library, id).status())


@router.get("/jobs/{id}/result")
async def job_result(id: str, library: Held, wait: Wait = 30) -> Response:
    """What the request that began the job would have given."""
    return await _result(_job(library, id), wait)


def _job(library: Library, id: str) -> Job:
    if job := library.jobs.by_id.get(id):
        return job
    raise HTTPException(404, "there is no such job, or it is no longer kept. Send the image again.")


async def _run(library: Library, form: Picture, work: Callable[[Path, Path, Job], Response], wait: float) -> Response:
    folder = Path(tempfile.mkdtemp(prefix="shipsight-"))
    try:
        image = await asyncio.to_thread(form.keep, folder)
        job = library.jobs.start(lambda job: work(image, folder, job))
    except BaseException:
        shutil.rmtree(folder)
        raise
    job.future.add_done_callback(lambda _: shutil.rmtree(folder, ignore_errors=True))
    return await _result(job, wait)


async def _result(job: Job, wait: float) -> Response:
    await asyncio.wait([asyncio.wrap_future(job.future)], timeout=wait)
    if job.state == "failed":
        raise HTTPException(422, job.error)
    if job.state == "done":
        return copy.deepcopy(job.result) or as_json(job.status())
    return as_json(job.status(), 202, {"Location": f"/api/jobs/{job.id}"})
