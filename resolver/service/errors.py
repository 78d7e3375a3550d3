"""Why a question got no answer. A missing owner, or a cycle, is an answer and not one of these."""

from typing import ClassVar

from msgspec import UNSET

from resolver.service.documents import ErrorCode, ErrorDocument


class Refusal(Exception):
    code: ClassVar[ErrorCode]

    def document(self) -> ErrorDocument:
        return ErrorDocument(self.code, str(self))


class BadRequest(Refusal):
    code = "bad_request"


class Unauthenticated(Refusal):
    code = "unauthenticated"


class Denied(Refusal):
    code = "forbidden"


class NotFound(Refusal):
    code = "not_found"

    def __init__(self, message: str, *, confirmed: bool) -> None:
        super().__init__(message)
        self.confirmed = confirmed

    def document(self) -> ErrorDocument:
        return ErrorDocument(self.code, str(self), confirmed=self.confirmed)


class OutOfScope(Refusal):
    code = "out_of_scope"


class Ambiguous(Refusal):
    code = "ambiguous"

    def __init__(self, message: str, namespaces: list[str] | None = None) -> None:
        super().__init__(message)
        self.namespaces = namespaces

    def document(self) -> ErrorDocument:
        return ErrorDocument(self.code, str(self), namespaces=self.namespaces or UNSET)


class TooLarge(Refusal):
    code = "too_large"


class NotReady(Refusal):
    code = "not_ready"


class Unavailable(Refusal):
    code = "unavailable"
