"""`shipsight eval caption` and `shipsight eval vqa`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from shipsight.cli import options
from shipsight.cli.display import print_table, progress_bar, tell

_shared = options.together(
    click.argument("test_set", type=options.PATH),
    click.option("--predictions", type=options.PATH, help="A JSON object of answers by id, in place of the model's."),
    options.model,
    click.option("--sample", type=click.IntRange(1), metavar="N", help="Only N of the images, always the same ones."),
    click.option(
        "--save", type=options.PATH, metavar="JSON", help="Keep the answers here, as --predictions reads them."
    ),
    click.option(
        "--llm", metavar="URL", help="An OpenAI-compatible model to judge. It is sent the texts, not the images."
    ),
    options.llm_model,
    options.knowledge,
    options.as_json,
)


@click.command()
@_shared
def caption(**given: Any) -> None:
    """Check captions against the captions.json of `data reason --test`."""
    _evaluate(**given)


@click.command()
@_shared
def vqa(**given: Any) -> None:
    """Check answers against the vqa.json of `data reason --test`."""
    _evaluate(**given)


def _evaluate(
    test_set: Path,
    predictions: Path | None,
    model: Path | None,
    sample: int | None,
    save: Path | None,
    llm: str | None,
    llm_model: str | None,
    knowledge: Path | None,
    as_json: bool,
) -> None:
    from shipsight.classification.knowledge import load_knowledge
    from shipsight.evaluation import answers as scoring
    from shipsight.files import spare_inputs, staged
    from shipsight.models.chat import Chat

    if predictions and model:
        raise click.BadParameter("give --predictions or --model, not both.")
    spare_inputs([save] if save else [], [test_set])
    records, known = scoring.read_test_set(test_set, sample), load_knowledge(knowledge)
    judge = Chat(llm, llm_model) if llm else None
    with progress_bar("Answering") as advance:
        answers = (
            scoring.read_answers(predictions, records) if predictions else scoring.ask_vlm(model, records, advance)
        )
    if save:
        with staged(save) as draft:
            draft.write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")
    rows = scoring.by_judge(judge, records, answers) if judge else scoring.by_facts(records, answers, known)
    if as_json:
        sys.stdout.write(json.dumps(rows) + "\n")
        return
    print_table(("", "checked", "right"), [[name, row["checked"], f"{row['right']:.1f}"] for name, row in rows.items()])
    how = f"as judged by {judge.model}" if judge else "where an answer is right if it gets all its facts right"
    tell(f"In percent, {how}.")
