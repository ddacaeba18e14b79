"""Parquet files, which carry their own types."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ...errors import InvalidValue
from .read_options import MAX_BYTES, check_limit, check_shape


def read_parquet(origin: str, data: bytes) -> pd.DataFrame:
    """Read a Parquet file, after checking the size that it says it has."""
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_shape(origin, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        check_limit(origin, unpacked, MAX_BYTES, "bytes when unpacked")
        frame: pd.DataFrame = file.read(use_pandas_metadata=True).to_pandas()
    except InvalidValue:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InvalidValue(f"{origin} can't be read as Parquet ({error}).") from error
    return frame
