"""Results get sent on, so they hold no absolute path and no secret. They lose both here, as they are made."""

import re
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import polars as pl

HIDDEN = "(hidden)"
_ROOT = r"(?:/|[A-Za-z]:[\\/]|\\\\)"
_SECRET_NAME = r"[\w-]*(?:token|secret|passw(?:or)?d|credentials?|authorization|api.?key|(?<![a-z])(?:key|auth))"
_URL = re.compile(r"\b([a-z][a-z0-9+.-]*://)(?:\S*@)?([^\s/?#]*)(\S*)", re.IGNORECASE)
_WHOLE_PATH = re.compile(rf"^{_ROOT}(?:.*[\\/](?=[^\\/]))?")
_PATH_IN_TEXT = re.compile(rf"(?<![\w./\\…]){_ROOT}(?:[^\s/\\]+(?: [^\s/\\]+){{0,3}}[\\/])+")
_SCRIPT = re.compile(r"[^=]*\.(?:py|sh|js|jar|pl|rb|jl|R)")
_KNOWN_TO_US = ("python", "files", "levels", "level", "family", "use")  # among the settings of a user's corruption


def public_text(text: str) -> str:
    """A URL keeps only its host, and an absolute path only its last part."""
    text = _URL.sub(lambda url: url[1] + url[2] + ("/…" if url[3] else ""), text)
    text = re.sub(rf"(?i)\b({_SECRET_NAME})=[^\s,]+", rf"\1={HIDDEN}", text)
    return _PATH_IN_TEXT.sub("…/", _WHOLE_PATH.sub("…/", text))


def public_settings(given: Any, is_corruption: bool = False) -> Any:
    """Settings in params.yaml's form. Text that only a user's own code understands could be a secret, so it goes."""
    if isinstance(given, str):
        return public_text(given)
    if isinstance(given, list | tuple):
        return [public_settings(item, is_corruption) for item in given]
    if not isinstance(given, Mapping):
        return given if isinstance(given, int | float | None) else public_text(str(given))
    shown: dict[str, Any] = {}
    for name, value in given.items():
        is_for_own_code = is_corruption and "python" in given and name not in _KNOWN_TO_US
        is_plain = isinstance(value, int | float | None)
        is_called_secret = re.fullmatch(_SECRET_NAME, str(name), re.IGNORECASE) and not isinstance(value, Mapping)
        if is_called_secret or (is_for_own_code and not is_plain):
            value = HIDDEN
        elif name == "command" and isinstance(value, list | tuple | str):
            words = value.split() if isinstance(value, str) else value
            value = [_public_word(str(word), position) for position, word in enumerate(words)]
        shown[public_text(str(name))] = public_settings(value, is_corruption or name == "corruptions")
    return shown


def _public_word(word: str, position: int) -> str:
    """Any value in a command could be a secret. The program, its script and the names of options are not."""
    if option := re.fullmatch(r"(--[a-z][a-z_-]*|-[A-Za-z])(=.*)?", word, re.DOTALL):
        return option[1] + (f"={HIDDEN}" if option[2] else "")
    is_program = position == 0 and "=" not in word
    return word if is_program or (position == 1 and _SCRIPT.fullmatch(word)) else HIDDEN


def relative_names(names: pl.Series) -> pl.Series:
    """Those that are absolute paths lose the folder that they all share."""
    is_absolute = names.str.contains(f"^{_ROOT}")
    if not is_absolute.any():
        return names
    paths = names.filter(is_absolute).sort()
    first, last = (re.findall(r"[^\\/]*[\\/]", path) for path in (paths[0], paths[-1]))
    shared = takewhile(lambda folders: folders[0] == folders[1], zip(first, last, strict=False))
    return names.str.strip_prefix("".join(folder for folder, _ in shared)).zip_with(is_absolute, names)
