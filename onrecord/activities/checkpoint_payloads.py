"""What a checkpoint's workflows and activities hand each other. It is all public, and in clear."""

from datetime import datetime

from onrecord.frozen import Frozen
from onrecord.record.entries import Checkpointed

CHECKPOINT_WORKFLOW = "onrecord.Checkpoint"

WRITE = "onrecord.write_checkpoint"
STAMP = "onrecord.stamp_checkpoint"
SEND = "onrecord.send_checkpoint"


class Checkpointing(Frozen):
    full: bool = False


class Written(Frozen):
    """A checkpoint, and what is still to be done with it."""

    checkpoint: Checkpointed
    to_stamp: bool
    channels: tuple[str, ...]


class Stamping(Frozen):
    at: datetime | None = None
    problem: str | None = None


class Carrying(Frozen):
    checkpoint: Checkpointed
    channel: str
