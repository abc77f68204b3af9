"""The base of everything that users configure: unknown keys are errors, and errors name the nearest choice."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from spoofgauge.errors import SpoofgaugeError, unknown

_TAG = "<tag>"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        known = {}
        for name, value in given.items():
            field = str(name).strip().lower()
            if field not in cls.model_fields:
                raise unknown("setting", name, cls.model_fields)
            if field in known:
                raise SpoofgaugeError(f"{field} is given twice. Keep one.")
            choices = get_args(cls.model_fields[field].annotation)
            is_choice = isinstance(value, str) and (
                value.lower() in choices or field in ("architecture", "size", "published")
            )
            known[field] = value.lower() if is_choice else value
        return known

    def defaults(self) -> dict[str, Any]:
        """The settings that were left out and have a value all the same, nested as in params.yaml."""
        found: dict[str, Any] = {}
        for name in type(self).model_fields:
            value = getattr(self, name)
            if isinstance(value, Settings):
                value = value.defaults()
            elif isinstance(value, dict) and all(isinstance(each, Settings) for each in value.values()):
                value = {key: each.defaults() for key, each in value.items()}
            elif name in self.model_fields_set:
                continue
            found |= {} if value in (None, {}, []) else {name: value}
        return found

    @classmethod
    def check(cls, given: Any, origin: str) -> Self:
        with explained(origin):
            return cls.model_validate(given)


@contextmanager
def explained(origin: str) -> Iterator[None]:
    """Turn pydantic's errors into one of ours."""
    try:
        yield
    except ValidationError as error:
        faults = [_explain(fault) for fault in error.errors()]
        raise SpoofgaugeError(f"{origin}: " + ("" if len(faults) == 1 else "\n  ") + "\n  ".join(faults)) from None


def union_tag(name: str) -> str:
    """The tag of a discriminated union's member. Users did not write it, so messages leave it out."""
    return _TAG + name


def _explain(fault: Any) -> str:
    place = ".".join(part for part in map(str, fault["loc"]) if not part.startswith(_TAG))
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
    elif fault["type"] == "literal_error":
        cause = str(unknown("value", fault["input"], re.findall(r"'(.*?)'", fault["ctx"]["expected"])))
    elif fault["type"] == "missing":
        cause = "this setting is required. Add it."
    elif fault["type"] in ("model_type", "dict_type"):
        cause = f"expected settings in the form `name: value`, not {fault['input']!r}."
    else:
        cause = f"{fault['msg'].replace('Input should', 'it should')}, not {fault['input']!r}."
    return f"{place}: {cause}" if place else cause
