"""Scores a Ray Data dataset. It needs the extra: pip install "planish[ray]"."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from planish._errors import InvalidArgumentError
from planish._session import Session
from planish._types import Source

try:
    import ray.data
except ImportError as error:
    raise ImportError('planish.ray needs Ray Data: pip install "planish[ray]"') from error

__all__ = ["score"]


def score(
    dataset: ray.data.Dataset,
    model: Session | Source,
    *,
    signature: str | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Sequence[str] | None = None,
    batch_size: int = 256,
    actors: int | None = None,
    cpus_per_actor: int = 1,
    **map_batches_arguments: Any,
) -> ray.data.Dataset:
    """The dataset, with a column for each output of the signature. It is lazy, like Ray's steps.

    The model is read here and sent to the actors, each of which holds one session of
    `cpus_per_actor` threads. Pass a Session to choose options. An input takes the column of its
    key, or the one that `columns` gives for that key. `keep` lists the columns to pass on; by
    default all. Without `actors`, their number grows with the work.
    """
    session = model if isinstance(model, Session) else Session(model, threads=1)
    key = session._open().choose_signature(signature)
    inputs = session.signatures[key].inputs
    for name in (columns or {}).keys() - inputs.keys():
        raise InvalidArgumentError(
            f"signature '{key}' has no input '{name}'; it has {', '.join(inputs)}"
        )
    state = session.__getstate__()
    state["settings"]["threads"] = cpus_per_actor
    pool = {} if actors is None else {"size": actors}
    return dataset.map_batches(
        _Scorer,
        # In the object store, each machine gets one copy.
        fn_constructor_args=([ray.put(state)], key, dict(columns or {}), keep),
        batch_size=batch_size,
        batch_format="numpy",
        compute=ray.data.ActorPoolStrategy(**pool),
        num_cpus=cpus_per_actor,
        **map_batches_arguments,
    )


class _Scorer:
    def __init__(
        self, state: list[Any], key: str, columns: dict[str, str], keep: Sequence[str] | None
    ) -> None:
        session = Session.__new__(Session)
        session.__setstate__(ray.get(state[0]))
        self._signature = session.signatures[key]
        self._columns = columns
        self._keep = keep

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        for column in [*self._columns.values(), *(self._keep or ())]:
            if column not in batch:
                raise InvalidArgumentError(f"the dataset has no column '{column}'")
        columns = {key: self._columns.get(key, key) for key in self._signature.inputs}
        outputs = self._signature(
            **{key: _stacked(batch[column]) for key, column in columns.items() if column in batch}
        )
        rows = len(next(iter(batch.values())))
        for key, value in outputs.items():
            if np.shape(value)[:1] != (rows,):
                raise InvalidArgumentError(
                    f"output '{key}' has shape {np.shape(value)}, for a batch of {rows} rows"
                )
        kept = {name: batch[name] for name in (batch if self._keep is None else self._keep)}
        for key in outputs.keys() & kept.keys():
            raise InvalidArgumentError(
                f"output '{key}' would replace a column; leave it out of `keep`"
            )
        return kept | outputs


def _stacked(column: Any) -> Any:
    """A column of lists arrives as an array of arrays."""
    is_nested = column.dtype == object and len(column) > 0 and isinstance(column[0], np.ndarray)
    return np.stack(list(column)) if is_nested else column
