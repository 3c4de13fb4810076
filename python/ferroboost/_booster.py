"""A training run, and its checkpoints."""

from collections.abc import Iterator, Mapping, Sequence, ValuesView
from typing import Any, Self, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _border
from ._arrays import per_row
from ._dataset import Dataset
from ._hooks import Hooks, derivatives
from ._inputs import dense_view
from ._library import FilePath, Handle, bytes_of, lib
from ._model import Model
from ._params import Params
from ._spelling import unspell
from ._training import TRAIN, CancelToken, HookedRun
from .errors import ArgumentError

Validation: TypeAlias = Dataset | Sequence[Dataset] | Mapping[str, Dataset]

# A checkpoint does not record these.
_OF_THE_MACHINE = ("threads", "simd", "device", "time_limit")


class Checkpoint:
    """All that a booster needs, besides its data, to go on as if it had never stopped."""

    def __init__(self, handle: Handle) -> None:
        if not isinstance(handle, Handle):
            raise TypeError("a checkpoint comes from Checkpoint.load or Booster.checkpoint")
        self._handle = handle

    @classmethod
    def load(cls, path: FilePath) -> Self:
        return cls(lib.ferro_checkpoint_load.create(path))

    def save(self, path: FilePath) -> None:
        """Writes it atomically."""
        lib.ferro_checkpoint_save(self._handle, path)

    @property
    def rounds(self) -> int:
        return lib.ferro_checkpoint_rounds.count(self._handle)

    @property
    def params(self) -> dict[str, str]:
        """Every parameter that was in force, as the engine spells it."""
        return unspell(lib.ferro_checkpoint_params.text(self._handle))

    def __getstate__(self) -> bytes:
        return lib.ferro_checkpoint_to_buffer.collect(self._handle).tobytes()

    def __setstate__(self, stored: bytes) -> None:
        self._handle = lib.ferro_checkpoint_from_buffer.create(*bytes_of(stored))


class Booster(HookedRun):
    """A training run. A pickle of it holds its datasets, and goes on bit for bit.

    Args:
        train: The training set, whose parameters `params` add to.
        validation: Sets to measure after each round, made with `reference=train`. Unless a dict names them, they are
            "valid", "valid_1" and so on.
        model: A model to add rounds to, which may be another library's. Make `train` with `reference=model`.
        params: `objective` may be a function, and `metrics` may list a `Metric`.
    """

    _PREFIX = "ferro_booster"

    def __init__(
        self, train: Dataset, validation: Validation = (), *, model: Model | None = None, **params: Unpack[Params]
    ) -> None:
        sets = _named_datasets(train, validation)
        hooks = Hooks.among(train._params | dict(params))
        text = train._spell(hooks.for_new_run())
        if model is None:
            handle = lib.ferro_booster_new.create(train._handle, text)
        else:
            handle = lib.ferro_booster_continuing.create(model._handle, train._handle, None, text)
        for data in sets.values():
            lib.ferro_booster_add_validation(handle, data._handle)
        self._start(handle, sets, train.group)
        self._train, self._validation = train, sets
        self._attach(hooks, is_new=True)

    @classmethod
    def resume(
        cls, checkpoint: Checkpoint | FilePath, train: Dataset, validation: Validation = (), **params: Unpack[Params]
    ) -> Self:
        """A booster that goes on, bit for bit, as the one that took `checkpoint` would have.

        It needs the same sets, and any objective or metrics of your own again. `params` change the checkpoint's.
        """
        booster = cls.__new__(cls)
        loaded = checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint.load(checkpoint)
        booster.__setstate__((loaded, train, _named_datasets(train, validation), dict(params)))
        return booster

    def model(self) -> Model:
        """The model so far. Under `early_stopping`, it ends at the best round."""
        return Model(lib.ferro_booster_model.create(self._handle))

    def latest_model(self) -> Model:
        """The model after the last round, whether or not that was the best."""
        return Model(lib.ferro_booster_latest_model.create(self._handle))

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(lib.ferro_booster_checkpoint.create(self._handle))

    def curves(self) -> dict[str, dict[str, NDArray[np.float64]]]:
        """For each set and each metric, its value after each round."""
        return self._curves(lambda curve: lib.ferro_booster_curve_values.collect(self._handle, curve))

    def scores(self, set: str = TRAIN) -> NDArray[np.float64]:
        """The raw scores of a set after the last round."""
        values = lib.ferro_booster_scores.collect(self._handle, self._set_number(set))
        return per_row(values, self._validation.get(set, self._train).rows)

    def scores_to_correct(self) -> NDArray[np.float64]:
        """The raw training scores at which to take the derivatives for `train_on`."""
        length = self._train.rows * lib.ferro_booster_outputs.count(self._handle)
        return per_row(lib.ferro_booster_scores_to_correct.collect(self._handle, length=length), self._train.rows)

    def train_on(self, gradients: ArrayLike, hessians: ArrayLike) -> bool:
        """Trains one round on derivatives shaped like the scores. False if there is a `stop_reason` instead."""
        rows, outputs = self._train.rows, lib.ferro_booster_outputs.count(self._handle)
        shape = (rows,) if outputs == 1 else (rows, outputs)
        given = derivatives(gradients, "gradients", shape), derivatives(hessians, "hessians", shape)
        views = [dense_view(np.broadcast_to(values, shape).reshape(rows, outputs)) for values in given]
        with _border.calling_back(self._calls_back()):
            return not lib.ferro_booster_train_on.ask(self._handle, *views)

    def roll_back(self, rounds: int) -> None:
        """Undoes the last `rounds` exactly."""
        with _border.calling_back(self._calls_back()):
            lib.ferro_booster_roll_back(self._handle, rounds)

    def set_params(self, **params: Unpack[Params]) -> None:
        """Changes these parameters from the next round on."""
        lib.ferro_booster_set_params(self._handle, self._train._spell(params))

    @property
    def params(self) -> dict[str, str]:
        """Every parameter that the next round will use, as the engine spells it."""
        return unspell(lib.ferro_booster_params.text(self._handle))

    def set_cancel_token(self, token: CancelToken) -> None:
        """Obeys `token` in place of its own."""
        lib.ferro_booster_set_cancel_token(self._handle, token._handle)
        self._token = token

    def __repr__(self) -> str:
        return f"<Booster for {self.params['objective']} after {self.rounds} rounds>"

    def __getstate__(self) -> tuple[Checkpoint, Dataset, dict[str, Dataset], dict[str, Any]]:
        params: dict[str, Any] = {key: value for key, value in self.params.items() if key in _OF_THE_MACHINE}
        params |= {"metrics": self._metrics} | ({"objective": self._objective} if self._objective else {})
        return self.checkpoint(), self._train, self._validation, params

    def __setstate__(self, state: tuple[Checkpoint, Dataset, dict[str, Dataset], dict[str, Any]]) -> None:
        checkpoint, self._train, self._validation, params = state
        hooks, sets = Hooks.among(params), [data._handle for data in self._validation.values()]
        text = self._train._spell(hooks.params)
        handle = lib.ferro_booster_resume.create(checkpoint._handle, self._train._handle, sets, len(sets), text)
        self._start(handle, self._validation, self._train.group)
        self._attach(hooks, is_new=False)


def named_sets(validation: Any) -> dict[str, Any]:
    """One validation set, or a list or a dict of them, by name."""
    if isinstance(validation, Mapping):
        named = dict(validation)
    else:
        listed = validation if isinstance(validation, Sequence | Iterator | ValuesView) else [validation]
        named = {f"valid_{number}" if number else "valid": data for number, data in enumerate(listed)}
    if TRAIN in named:
        raise ArgumentError(
            f"no validation set may be named {TRAIN!r}; training_metrics=True measures the training set"
        )
    return named


def _named_datasets(train: Dataset, validation: Validation) -> dict[str, Dataset]:
    named = named_sets(validation)
    for data in (train, *named.values()):
        if not isinstance(data, Dataset):
            raise TypeError(f"a booster takes a ferroboost.Dataset, not {type(data).__name__}")
    return named
