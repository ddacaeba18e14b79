"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .cells import Array, Cells, Readings, cast, every, matches, sample, share

MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_YEAR = r"(?:1[89]|2\d|99)\d\d"
_GAP = "(?:,? |T)"  # between a day and its time
_TIME = rf"(?:{_GAP}\d\d?:\d\d.*)?"
# The shape of a date, and the formats that it may be in. {0} and {1} are day and month, or the
# other way round. Nobody writes the month first with points.
_SPELLINGS = {
    rf"{_YEAR}-\d\d?-\d\d?": ["%Y-%m-%d"],
    rf"{_YEAR}[/.]\d\d?[/.]\d\d?": ["%Y/%m/%d", "%Y.%m.%d"],
    rf"\d\d?\.\d\d?\.{_YEAR}": ["%d.%m.%Y"],
    r"[0-3]\d\.[01]\d\.\d\d": ["%d.%m.%y"],
    rf"\d\d?[/-]\d\d?[/-]{_YEAR}": ["{0}/{1}/%Y", "{0}-{1}-%Y"],
    r"\d\d?/\d\d?/\d\d": ["{0}/{1}/%y"],
    rf"\d\d?[ -]{MONTH}[ -]\d{{2,4}}": ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y"],
    rf"{MONTH} \d\d?,? {_YEAR}": ["%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"],
}
_CLOCK = (
    f"^{_GAP}"
    r"(?P<hours>\d\d?):(?P<minutes>[0-5]\d)(?::(?P<seconds>(?:[0-5]?\d|60)(?:\.\d{1,9})?))?"
    r"(?:[\s\p{Z}]*(?P<half>[AaPp])[Mm])?$"
)
_DAY_AND_TIME = rf"(?s)^(?P<day>.*?)(?P<time>{_GAP}\d\d?:.*|)$"
_ORDERS = {True: ("%d", "%m"), False: ("%m", "%d")}
_ANY_DATE = f"(?:{'|'.join(_SPELLINGS)}){_TIME}"
_ISO = re.compile(rf"{_YEAR}-\d\d-\d\d")
_ISO_TYPES = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]


def read_dates(cells: Cells, declared: bool) -> Readings | None:
    """Read a column as dates, or return None if it holds something else."""
    glance = sample(cells.text)
    if not declared and share(matches(glance, _ANY_DATE)) <= 0.5:
        return None
    if (iso := read_iso(cells, glance.to_pylist())) is not None:
        return iso

    values = _parsed(cells.text)
    fits = {dayfirst: _fits(cells.text, dates) for dayfirst, dates in values.items()}
    if any(map(every, fits.values())):
        return Readings("dayfirst", {way: values[way] for way in values if every(fits[way])})
    best = max(fits.values(), key=share)
    if not declared and share(best) < 0.5:
        return None
    like = ", such as 2024-01-31" if declared else " like the rest of its column"
    raise cells.refuse_stray(pc.invert(best), f"a date{like}", declared)


def read_iso(cells: Cells, glance: list[str]) -> Readings | None:
    """Read the usual column in one pass: dates as ISO 8601 spells them."""
    text = cells.text
    if glance and glance[0].endswith(" UTC"):
        text, glance = pc.replace_substring(text, " UTC", "Z"), [one.replace(" UTC", "Z") for one in glance]
    if not glance or not all(map(_ISO.match, glance)):
        return None
    for kind in _ISO_TYPES:
        if cast(pa.array(glance), kind) is not None and (values := cast(text, kind)) is not None:
            return Readings("dayfirst", {True: values, False: values})
    return None


def misfits(cells: Cells, dayfirst: bool) -> Array:
    """Tell which cells are no dates in this order of day and month."""
    return pc.invert(_fits(cells.text, _parsed(cells.text)[dayfirst]))


def _fits(text: Array, dates: Array) -> Array:
    return pc.if_else(pc.is_valid(text), pc.is_valid(dates), None)


def _parsed(text: Array) -> dict[bool, Array]:
    """Parse the cells with the day first, and without. What is no date becomes null."""
    text = pc.fill_null(text, "")
    # Days and times of day are far fewer than their pairs, and each distinct one is parsed once.
    day, time = (half.dictionary_encode() for half in pc.extract_regex(text, _DAY_AND_TIME).flatten())
    times = _times(time.dictionary)[time.indices.to_numpy()]
    return {
        dayfirst: pa.array(days[day.indices.to_numpy()] + times, from_pandas=True)
        for dayfirst, days in _days(day.dictionary).items()
    }


def _days(spelled: Array) -> dict[bool, NDArray[np.datetime64]]:
    texts = spelled.to_numpy(zero_copy_only=False)
    days = {dayfirst: np.full(len(texts), "NaT", "datetime64[us]") for dayfirst in _ORDERS}
    for shape, formats in _SPELLINGS.items():
        fits = np.asarray(matches(spelled, shape))
        for (dayfirst, order), spelling in product(_ORDERS.items(), formats):
            if (left := fits & np.isnat(days[dayfirst])).any():
                found = pd.to_datetime(texts[left], format=spelling.format(*order), errors="coerce")
                days[dayfirst][left] = found.to_numpy()
    return days


def _times(spelled: Array) -> NDArray[np.timedelta64]:
    """Return the time since midnight, which is none for an empty text."""
    parts = pc.extract_regex(pc.if_else(pc.equal(spelled, ""), " 0:00", spelled), _CLOCK).flatten()
    hours, minutes, seconds = (np.asarray(pc.cast(pc.ascii_lpad(one, 1, "0"), "double")) for one in parts[:3])
    am, pm = (np.asarray(pc.is_in(parts[3], pa.array(half))) for half in (["a", "A"], ["p", "P"]))
    valid = np.where(am | pm, (hours >= 1) & (hours <= 12), hours < 24)
    hours = np.where(am | pm, hours % 12 + 12 * pm, hours)
    micros = (hours * 60 + minutes) * 60e6 + np.floor(seconds * 1e6 + 1e-4)  # as a float, 0.29 is a bit less
    return np.where(valid, micros, np.nan).astype("timedelta64[us]")
