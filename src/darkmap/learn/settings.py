"""Settings of the training loop."""

from typing import Literal, Self

from pydantic import Field, model_validator

from darkmap.settings import Settings

Checkpoint = Literal["min_validation", "min_training", "last"]


def shared_by(batch_size: int, devices: int) -> int:
    """Return the most of so many devices that get equal parts of a batch, and at least 1."""
    return max(count for count in range(1, max(devices, 1) + 1) if batch_size % count == 0)


class Training(Settings):
    """The optimiser, its learning rate, and how long it runs."""

    epochs: int = Field(5, ge=1)
    """The validation loss is measured after each."""
    steps_per_epoch: int = Field(140, ge=1)
    batch_size: int = Field(1, ge=1, le=4096)
    optimizer: Literal["muon", "adam"] = "muon"
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: float = Field(0.0, ge=0, le=1)
    """Decoupled, as in AdamW."""
    schedule: Literal["cosine", "constant", "triangular", "inverse"] = "cosine"
    learning_rate: float = Field(8e-3, gt=0, le=1)
    """The constant rate, or the highest."""
    lowest_rate: float = Field(0.0, ge=0)
    """The foot of the triangle, or the end of the cosine."""
    cycle_steps: int = Field(8, ge=2)
    """Mini-batches in one triangle."""
    rate_decay: float = Field(1e-3, ge=0)
    """The inverse schedule divides the rate by 1 + rate_decay x step."""
    clip_norm: float | None = Field(1.0, gt=0)
    """Limit on the norm of the whole gradient."""

    precision: Literal["auto", "float32", "mixed_float16", "mixed_bfloat16"] = "auto"
    """`auto` is mixed on a GPU and float32 on a CPU."""

    @model_validator(mode="after")
    def _rates_in_order(self) -> Self:
        if self.schedule != "constant" and self.lowest_rate > self.learning_rate:
            raise ValueError("lowest_rate must not exceed learning_rate")
        return self

    @property
    def steps(self) -> int:
        """Mini-batches in the whole run."""
        return self.epochs * self.steps_per_epoch
