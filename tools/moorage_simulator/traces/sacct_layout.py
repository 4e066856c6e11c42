"""Which field is where in the output of `sacct`, which quotes nothing and may have no header."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from moorage_simulator.text import Line, UnreadableInput
from moorage_simulator.traces import table
from moorage_simulator.traces.sacct_fields import JOB_ID
from moorage_simulator.traces.table import Header, Row

# What Open XDMoD collects, and so what many sites have on file.
USUAL_FIELDS = (
    "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed,exitcode,state,"
    "nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname"
)

_EXPORT = "sacct --allusers --parsable2 --format JobID,Account,User,Submit,Start,End,Elapsed,State,Timelimit,AllocTRES"
_IDS = {"jobid", "jobidraw"}
_SIZES = {"alloctres", "reqtres", "alloccpus", "ncpus", "reqcpus"}
_TELLING = _SIZES | {"submit", "start", "elapsed", "elapsedraw", "state", "jobname", "account"}
_FREE_TEXT = {"jobname", "comment", "admincomment", "systemcomment", "constraints", "extra", "submitline", "workdir"}
_LISTS = {"nodelist", "partition", "flags"}  # with commas
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}")
_ANY_TIME = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4},?[ T][0-9]{1,2}:[0-9]{2}")
_AFTER_THE_ID = re.compile(r"[0-9_+]+([^\w\s.]+?)\1*\w")
_RULE = re.compile(r"-{3,}( -{3,})+ *")
_TRES_ENTRY = re.compile(r"[a-z][\w/:.-]*=[0-9.]+[KMGTP]?")


def recognises(lines: Sequence[Line]) -> bool:
    return bool(table.find_header(lines, _is_header) or _padded(lines) or _first_row(lines))


def layout_of(file: str, lines: Sequence[Line], fields: str | None) -> Header:
    """A header in the file goes before `fields`."""
    if line := _padded(lines[:200]):
        raise UnreadableInput(file, line, f"sacct cuts values short without --parsable2; export with\n  {_EXPORT}")
    header = table.find_header(lines[:200], _is_header) or _without_header(file, lines[:200], fields)
    keys = set(header.keys)
    needs = {
        "JobID": keys & _IDS,
        "Submit": "submit" in keys,
        "Elapsed (or Start and End)": keys & {"elapsed", "elapsedraw"} or {"start", "end"} <= keys,
        "AllocTRES (or NCPUS)": keys & _SIZES,
    }
    if missing := [name for name, present in needs.items() if not present]:
        raise UnreadableInput(file, header.line, f"the fields lack {', '.join(missing)}; export with\n  {_EXPORT}")
    return header


def readings(cells: list[str], header: Header) -> Iterator[Row]:
    """Each way to read the row, where a field such as the job's name holds the separator."""
    roomy = _FREE_TEXT
    if len(cells) > header.width and header.separator == ",":
        cells, roomy = _with_tres_joined(cells), _FREE_TEXT | _LISTS
    surplus = len(cells) - header.width
    places = [place for place, key in enumerate(header.keys) if key in roomy] if surplus > 0 else []
    for place in places:
        yield table.by_column(cells[: place + 1] + cells[place + 1 + surplus :], header)
    if not places or not any(cells[len(header.keys) :]):
        yield table.by_column(cells, header)


def _with_tres_joined(cells: list[str]) -> list[str]:
    """A TRES that is named again begins the next field."""
    joined: list[str] = []
    names: set[str] = set()
    for cell in cells:
        name = cell.partition("=")[0] if _TRES_ENTRY.fullmatch(cell) else None
        if name and names and name not in names:
            joined[-1] += f",{cell}"
            names.add(name)
        else:
            joined.append(cell)
            names = {name} if name else set()
    return joined


def _is_header(keys: Collection[str]) -> bool:
    return not _IDS.isdisjoint(keys) and not _TELLING.isdisjoint(keys)


def _padded(lines: Sequence[Line]) -> int | None:
    for names, rule in pairwise(lines):
        if _RULE.fullmatch(rule.text) and _is_header(names.text.lower().split()):
            return names.number
    return None


def _first_row(lines: Sequence[Line]) -> Line | None:
    """A row has a job's id in one field, and a time in another: as Slurm writes it, unless the row is long."""
    for line in lines:
        if line.text.lstrip().startswith(("{", "[", "- ")):
            break
        if not table.is_filler(line.text) and _ANY_TIME.search(line.text):
            for separator in _separators(line.text):
                cells = [cell.strip() for cell in table.split(line.text, separator)]
                time = _ANY_TIME if len(cells) > USUAL_FIELDS.count(",") else _TIME
                if len(cells) > 3 and any(map(JOB_ID.fullmatch, cells)) and any(map(time.match, cells)):
                    return line
    return None


def _separators(text: str) -> tuple[str, ...]:
    after_the_id = _AFTER_THE_ID.match(text)
    return (*table.SEPARATORS, after_the_id[1]) if after_the_id else table.SEPARATORS


def _without_header(file: str, lines: Sequence[Line], fields: str | None) -> Header:
    # As --format has them, where a name may have a width: JobName%30.
    keys = [table.key_of(name.partition("%")[0]) for name in (fields or USUAL_FIELDS).replace(",", " ").split()]
    if _IDS.isdisjoint(keys):
        raise UnreadableInput("--fields", None, "name the fields as sacct's --format did, with JobID among them")
    place = next(place for place, key in enumerate(keys) if key in _IDS)
    for number, text in lines:
        for separator in _separators(text):
            cells = table.split(text, separator)
            # The id is further on if a name before it holds the separator.
            ids = cells[place : place + 1 + len(cells) - len(keys)]
            if len(cells) >= len(keys) and any(JOB_ID.fullmatch(cell.strip()) for cell in ids):
                rows = [line.text for line in lines if line.number >= number and separator in line.text]
                parsable = all(row.endswith(separator) and row.count(separator) >= len(keys) for row in rows)
                return Header(number - 1, separator, keys, len(keys) + parsable)
    cause = (
        f"the {len(keys)} of --fields" if fields else f"the usual {len(keys)}; name them with --fields JobID,Submit,..."
    )
    raise UnreadableInput(file, None, f"it has no header, and its fields are not {cause}")
