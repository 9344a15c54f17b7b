"""Turns the exports of Label Studio and Prodigy into plain records."""

from itertools import chain, filterfalse
from typing import Any

from harness.formats.builder import Builder
from harness.formats.fields import check_field, names_predictions
from harness.formats.records import Records
from harness.model.problems import RefusedError

_VERDICTS = ("accept", "reject", "ignore")
# An example that does not name its view is taken for a yes-or-no question too.
_YES_OR_NO_VIEWS = (None, "ner", "spans")


def unwrap_export(records: Records, file: str | None, builder: Builder) -> Records | None:
    """`None` unless the records are a tool's. The entities stay the file's own objects."""
    keys = set(records.keys)
    has_tasks = dict in map(type, records.get("data"))
    if has_tasks and keys & {"annotations", "completions", "predictions"}:
        return _unwrap_label_studio(records, file, builder)
    answers = records.get("answer") if "answer" in keys else [None]
    if any(answers) and all(answer is None or answer in _VERDICTS for answer in answers):
        return _unwrap_prodigy(records, file, builder)
    return None


def _list_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _unwrap_label_studio(records: Records, file: str | None, builder: Builder) -> Records:
    given = records.pick(("annotations", "completions"))
    sides = {
        "annotations": [list(filterfalse(_is_cancelled, _list_objects(own))) for own in given],
        "predictions": list(map(_list_objects, records.get("predictions"))),
    }
    authors = {
        side: {_name_author(one) for own in sides[side] for one in own} - {""} for side in sides
    }
    field = builder.reading.field
    side = _choose_side(records, authors, file, builder)
    is_blind = side == "annotations" and not any(given)
    rows, lines = [], []
    for task, line, own in zip(records.rows, records.lines, sides[side], strict=True):
        if field in authors[side]:
            own = [one for one in own if _name_author(one) == field]
        own = [one for one in own if one.get("ground_truth")] or own
        if len(own) > 1:
            raise _refuse_authors(sorted(map(_name_author, own)), file, line)
        if own or is_blind:
            rows.append(_unwrap_task(task, own, file, line))
            lines.append(line)
        elif side == "annotations":
            message = "nobody finished annotating this task, so it is left out."
            builder.findings.warn("not-annotated", message, file, line)
    return Records.gather(rows, lines)


def _choose_side(
    records: Records, authors: dict[str, set[str]], file: str | None, builder: Builder
) -> str:
    """Annotations are gold. A run is the predictions, or the annotations if there are none."""
    reading = builder.reading
    if reading.is_gold:
        return "annotations"
    for side, names in authors.items():
        if reading.field in names or (reading.field or "").lower() == side:
            return side
    check_field([*authors, *chain(*authors.values())], reading, file, None)
    predictions = list(filter(None, records.get("predictions")))
    is_annotated = any(records.pick(("annotations", "completions")))
    if not predictions and reading.is_run:
        _check_other_keys(records, file)
        message = "the export holds no predictions, so its annotations are read as the run."
        builder.findings.note("no-predictions", message, file)
    if not predictions or (is_annotated and not reading.is_run):
        return "annotations"
    if not all(map(_list_objects, predictions)):
        message = (
            "the export gives only the ids of its predictions. Export it with the predictions "
            "themselves, or give --field annotations to score those."
        )
        raise RefusedError.because("ambiguous-field", message, file)
    return "predictions"


def _check_other_keys(records: Records, file: str | None) -> None:
    """The annotations must not stand in for predictions that a program put elsewhere."""
    for task, line in zip(records.rows, records.lines, strict=True):
        for owner in _list_objects([task, task.get("data")]):
            for key, value in owner.items():
                if value and isinstance(value, list | dict | str) and names_predictions(key):
                    message = (
                        f'"{key[:40]}" may hold the run, and is not read in an export of Label '
                        'Studio. Move it to "predictions", or give --field annotations to score '
                        "those."
                    )
                    raise RefusedError.because("ambiguous-field", message, file, line)


def _is_cancelled(annotation: dict[str, Any]) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


def _name_author(one: dict[str, Any]) -> str:
    author = one.get("completed_by") or one.get("model_version") or ""
    return str(author.get("email") or author.get("id") if isinstance(author, dict) else author)


def _refuse_authors(authors: list[str], file: str | None, line: int) -> RefusedError:
    message = (
        f"this document is annotated {len(authors)} times, by {', '.join(authors[:8])}. "
        "Name one annotator or model with --field, or keep one annotation of each document."
    )
    return RefusedError.because("ambiguous-field", message, file, line)


def _unwrap_task(
    task: dict[str, Any], chosen: list[dict[str, Any]], file: str | None, line: int
) -> dict[str, Any]:
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    # A task's own id is a database's, and differs between projects.
    record = {key: data[key] for key in ("id", "doc_id", "document_id", "filename") if key in data}
    results = _list_regions(chosen[0], file, line) if chosen else []
    strings = [key for key, value in data.items() if isinstance(value, str) and key not in record]
    targets = list(dict.fromkeys(str(result.get("to_name")) for result in results))
    # A result names the text's place in the form, which usually is its key.
    keys = [key for key in (*targets, "text") if key in strings] or strings
    if len(targets) > 1 or not keys or (keys is strings and len(keys) > 1):
        message = (
            'this task does not have one text. Keep the annotated one, as "text" under "data".'
        )
        raise RefusedError.because("unreadable-line", message, file, line)
    record["text"] = data[keys[0]]
    if chosen:
        record["entities"] = [result["value"] for result in results]
    return record


def _list_regions(annotation: dict[str, Any], file: str | None, line: int) -> list[dict[str, Any]]:
    """The results that label a span. Others may say more about such a span, or about the text."""
    given = annotation.get("result") or []
    results = [result for result in _list_objects(given) if isinstance(result.get("value"), dict)]
    regions = [result for result in results if "labels" in result["value"]]
    labelled = {"None", *(str(result["value"].get("start")) for result in regions)}
    has_others = any(str(result["value"].get("start")) not in labelled for result in results)
    if has_others or "value" in annotation or _list_objects(given) != given:
        message = (
            'a span here cannot be read. Give each annotation or prediction a list as "result", '
            'and each span in it a "value" with "start", "end" and "labels".'
        )
        raise RefusedError.because("unreadable-line", message, file, line)
    return regions


def _unwrap_prodigy(records: Records, file: str | None, builder: Builder) -> Records:
    """Only accepted spans are entities, and an ignored example is no document.

    Yes-or-no sessions ask about one span at a time, so their examples of one text are merged.
    A manual session marks all of a text's entities, so rejecting it says nothing about them.
    """
    authors = [str(author or "") for author in records.pick(("_annotator_id", "_session_id"))]
    field = builder.reading.field
    is_chosen = field in authors
    if field and not is_chosen:
        listed = chain.from_iterable(map(_list_objects, records.get("spans")))
        keys = {key.lower() for span in listed for key in span}
        check_field({*records.keys, *keys, *filter(None, authors)}, builder.reading, file, None)
    merged: dict[object, tuple[dict[str, Any], str]] = {}
    rows, lines = [], []
    for row, line, author in zip(records.rows, records.lines, authors, strict=True):
        if is_chosen and author != field:
            continue
        is_manual = row.get("_view_id") not in _YES_OR_NO_VIEWS
        if row.get("answer") == "ignore" or (is_manual and row.get("answer") == "reject"):
            message = "the annotator ignored or rejected this example, so it is left out."
            builder.findings.warn("not-annotated", message, file, line)
            continue
        spans = row.get("spans") or []
        if isinstance(spans, list):
            is_rejected = row.get("answer") == "reject"
            spans = [span for span in spans if not (is_rejected or _is_rejected(span))]
        # A reviewed example keeps the versions that the reviewer chose between.
        record = {key: value for key, value in row.items() if key not in ("answer", "versions")}
        if "spans" in records.keys or row.get("answer") == "reject":
            record["spans"] = spans
        key = str(row.get("text")) if "_input_hash" in row else line, str(row.get("id"))
        first, first_author = merged.setdefault(key, (record, author))
        if first_author != author and row.get("_view_id") != "ner":
            raise _refuse_authors([first_author, author], file, line)
        if first is not record and is_manual and first.get("_view_id") not in _YES_OR_NO_VIEWS:
            if _summarise(first.get("spans")) != _summarise(spans):
                message = (
                    "an earlier example has this text with other spans. Keep the version that "
                    "holds, or merge the two with Prodigy's review recipe."
                )
                raise RefusedError.because("duplicate-document", message, file, line)
        elif first is not record and isinstance(first.get("spans"), list) and "_input_hash" in row:
            first["spans"] += spans
        else:
            rows.append(record)
            lines.append(line)
    return Records.gather(rows, lines)


def _summarise(spans: Any) -> set[str]:
    return {
        str([span.get(key) for key in ("start", "end", "label")]) for span in _list_objects(spans)
    }


def _is_rejected(span: Any) -> bool:
    return isinstance(span, dict) and span.get("answer") in ("reject", "ignore")
