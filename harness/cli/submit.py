"""`harness submit`."""

from pathlib import Path
from typing import Any

import click

from harness.api import submit as api
from harness.api.gold import load_task
from harness.cli.options import PATH, format_option, track_option, workspace_option
from harness.cli.output import print_report, report_problems, say
from harness.cli.progress import show_progress
from harness.cli.reading_options import reading_options
from harness.cli.submissions import task_option
from harness.render.tables.sheet import Output


@click.command()
@click.argument("runs", nargs=-1, required=True, type=PATH, metavar="RUN...")
@task_option
@track_option
@click.option("--team", metavar="NAME", help="Who made the runs.")
@click.option("--name", metavar="NAME", help="The run's name on the board.  [default: its file's]")
@click.option(
    "--pattern",
    metavar="REGEX",
    help="Find the groups team, track and name in each file's name: '(?P<team>[^_]+)_'.",
)
@click.option(
    "--time",
    metavar="WHEN",
    help="When the runs arrived: 2027-03-15T23:59+01:00, or UTC if no zone.  [default: now]",
)
@click.option(
    "--given",
    type=click.Choice(["entities", "nothing"], case_sensitive=False),
    help="What the team was handed beside the texts.  [default: as the track or the run shows]",
)
@reading_options
@workspace_option
@format_option
def submit(
    runs: tuple[Path, ...],
    task: str,
    track: str | None,
    reading: Any,
    workspace: Any,
    output: Output,
    **options: Any,
) -> None:
    """Check runs against a task's split or track, and store them for the leaderboard.

    The receipts show no score, so they can go back to the teams. A refused run is not stored, and
    the others go on. A RUN may be the name of one that is stored outside the tracks.
    """
    if options["team"] is None and options["pattern"] is None:
        raise click.UsageError("Give --team NAME, or a --pattern that finds the team.")
    gold = load_task(task, workspace=workspace.root, track=track)
    with show_progress() as progress:
        receipts = api.submit(gold, runs, progress=progress, **options, **reading)
    for delivery in receipts.deliveries:
        submission = delivery.submission
        if submission is None:
            report_problems(delivery.problems, f"{delivery.file} is refused")
        elif len(runs) == 1:
            report_problems(delivery.problems, delivery.file)
        elif any(problem.code == "given-entities" for problem in delivery.problems):
            say(f"{delivery.file} is stored for the concept board only: it has given entities.")
        elif codes := dict.fromkeys(problem.code for problem in delivery.problems):
            say(f"{delivery.file} is stored, with {', '.join(codes)}.")
        if submission and not delivery.is_new:
            say(
                f"{submission.team} sent {delivery.file} before, as submission "
                f"{submission.number}. It is stored once."
            )
    if len(runs) > 1 and any(one.submission and one.problems for one in receipts.deliveries):
        say("harness validate RUN explains a stored run's warnings.")
    if receipts.submissions or len(runs) > 1 or output is Output.JSON:
        print_report(receipts, output)
    if receipts.refused:
        raise click.exceptions.Exit(1)
