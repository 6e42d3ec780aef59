"""Checks a user's TOML file against a pydantic model, and words what is wrong with it."""

import reprlib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, WrapValidator, model_validator

from ssdgate.errors import Refused
from ssdgate.text import require_format, suggest
from ssdgate.toml import read_toml


class FileTable(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, written: object) -> object:
        """A misspelt key is reported first, since it explains the one that is missing."""
        if not isinstance(written, dict):
            raise ValueError(f'is {reprlib.repr(written)}. Write a table of keys, like {{ key = "value" }}.')
        for key in () if cls.model_config.get("extra") == "allow" else written:
            if key.startswith("allow"):
                raise ValueError(f"{key}: permissions stay on the command line. Remove that line.")
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields, 'keys')}")
        # TOML has no null, so None tells `remedy` that the key is missing.
        return {key: None for key, field in cls.model_fields.items() if field.is_required()} | written


Model = TypeVar("Model", bound=FileTable)


def remedy(advice: str) -> WrapValidator:
    """Gives this advice for a value that pydantic refuses. Errors in our own words stay as they are."""

    def check(written: object, validate: Any) -> object:
        try:
            return validate(written)
        except ValidationError as errors:
            if errors.errors()[0]["type"] == "value_error":
                raise
            found = "missing" if written is None else reprlib.repr(written)
            raise ValueError(f"is {found}. {advice}") from None

    return WrapValidator(check)


def _explain(errors: ValidationError, written: Any) -> str:
    error, place = errors.errors()[0], []
    for part in error["loc"]:
        if isinstance(part, str):
            place.append(f": {part}")
            written = written.get(part) if isinstance(written, dict) else None
        elif isinstance(written, list):  # and not one value that stands for a list
            place.append(f", entry {part + 1}")
            written = written[part]
    cause = error["msg"].removeprefix("Value error, ")
    return f"{''.join(place)}{' ' if cause.startswith('is ') else ': '}{cause}"


def read_validated(path: Path, model: type[Model], known_format: int) -> Model:
    """Validators find the file's folder in their context."""
    document = read_toml(path)
    require_format(path, document.pop("format", known_format), known_format)
    try:
        return model.model_validate(document, context=path.absolute().parent)
    except ValidationError as errors:
        raise Refused(f"{path}{_explain(errors, document)}") from None
