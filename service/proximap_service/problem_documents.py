"""An error as the API and the job store give it."""

from pydantic import BaseModel, Field

from proximap_service.errors import translated

DETAIL_BYTES = 3_000


class ProblemDocument(BaseModel):
    """What went wrong, in the form of RFC 9457."""

    type: str = Field(
        description="A stable name for the kind of error.", examples=["urn:proximap:problem:invalid-input"]
    )
    title: str = Field(description="That kind, in words.", examples=["Invalid input"])
    status: int = Field(description="The HTTP status code.", examples=[422])
    detail: str = Field(
        description="The cause, the place and what to do.", examples=["`dimensions` must be at least 1."]
    )
    field: str | None = Field(default=None, description="The field or option at fault, if it is one.")


def problem_document(error: Exception) -> ProblemDocument:
    kind = translated(error)
    return ProblemDocument(
        type=f"urn:proximap:problem:{kind.name}",
        title=kind.title,
        status=kind.status,
        detail=str(kind).encode(errors="replace")[:DETAIL_BYTES].decode(errors="ignore"),
        field=kind.field,
    )
