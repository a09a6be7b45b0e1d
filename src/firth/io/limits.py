"""The limit on what firth must hold whole, so that endless input is refused and not hoarded."""

from firth.errors import InputError

MAX_RECORD_BYTES = 256 << 20
"""For one record, or one line that cannot be read in pieces. All of text8 is a line of 100 MB."""


TOO_LONG = (
    f"one line or record is over the limit of {MAX_RECORD_BYTES >> 20} MB; "
    "split it, or check that this is the right file"
)


class RecordTooLongError(InputError):
    """A record or line is over `MAX_RECORD_BYTES`. `where` names the file and the line."""

    def __init__(self, where: str) -> None:
        super().__init__(where)  # The arguments are what a cluster's worker pickles.

    def __str__(self) -> str:
        return f"{self.args[0]}: {TOO_LONG}"
