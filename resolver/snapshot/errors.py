"""What can be wrong with a file, and the limits that it must keep to."""

MIB = 1024 * 1024

# Of one file, before and after gzip. An indented dump of 150,000 pods is about half of this.
MAX_BYTES = 2048 * MIB

# Deflate cannot do much better than 1,000 to 1, and gets near that only on filler.
MAX_GZIP_RATIO = 500

# Several times the deepest CRD schemas, and well within Python's recursion limit.
MAX_DEPTH = 200

# YAML aliases may repeat as much text as the file holds, and this much more.
MAX_ALIAS_BYTES = 4 * MIB


class InputError(Exception):
    """One line: the file, the place and the cause. It quotes no values, which may be Secrets."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(" ".join(f"{place}: {cause}".splitlines()))
        self.place = place
        self.cause = cause


class InputTooLarge(InputError):
    """The input is over one of the limits above."""


class TooDeep(InputTooLarge):
    def __init__(self, place: str) -> None:
        super().__init__(place, f"nested deeper than the limit of {MAX_DEPTH} levels")


class NotKubernetes(InputError):
    """Nothing is damaged, but it is not an object. A folder may hold such things."""
