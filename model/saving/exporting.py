"""A copy of a model with only what tagging needs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from chaintag.model.saving import storage

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel


def write_export(model: ChainModel, folder: Path) -> None:
    """Fill an empty folder. The copy names no path, and holds nothing of the training run but its scores."""
    model.write_parameters(folder)
    storage.write_info(model.info.for_shipping(), folder)
