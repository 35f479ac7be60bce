"""What the scripts of this folder share. It is written beside whichever runs."""

from collections.abc import Iterator

from google.protobuf.message import Message
from onnx import TensorProto


class RefusalError(Exception):
    """Ends the job with a diagnosis, which goes into result.json."""

    def __init__(self, cause: str, owner: str, summary: str, advice: str) -> None:
        self.fields = {
            "cause": cause,
            "owner": owner,
            "summary": summary,
            "advice": advice,
        }


def all_tensors(message: Message) -> Iterator[TensorProto]:
    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                yield from all_tensors(inner)
