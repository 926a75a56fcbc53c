"""From the command line's text, or Python's values, to a Spec that is fit to run."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from regress_cli.errors import UsageError
from regress_cli.spec.refusals import refuse_conflicts
from regress_cli.spec.spec import GROUPS, Option, Spec, options_of
from regress_cli.spec.usage import COMMANDS
from regress_cli.wording import quoted


def parse_spec(command: str, values: Mapping[str, Any], *, has_models: bool = False) -> Spec:
    """A value of None is not given. `has_models` says that saved models take a fit's place."""
    known = {option.name: option for option in options_of(command)}
    for name in values:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {nearest[0]}?" if nearest else ""
            raise UsageError(f"{command} has no option {name}.", hint)
    typed = {name: value for name, value in values.items() if value is not None}
    groups: dict[str, dict[str, Any]] = {group: {} for group in GROUPS}
    given = set()
    for name, value in {**COMMANDS[command].defaults, **typed}.items():
        parsed = groups[known[name].group][name] = _parse(known[name], value)
        is_off = parsed is False or (isinstance(parsed, tuple) and not parsed)
        if name in typed and not is_off:
            given.add(name)
    spec = Spec(command, frozenset(given), typed, **{g: GROUPS[g](**groups[g]) for g in groups})
    refuse_conflicts(spec, fits="model" in known and not has_models and not spec.rules.equation)
    return spec


def _parse(option: Option, value: Any) -> Any:
    """Python's lists, dicts, numbers and paths are parsed as the command line would spell them."""
    about = option.about
    if about.parser is None:
        return value
    if isinstance(value, Mapping):
        texts = [f"{key}={'' if item is None else item}" for key, item in value.items()]
    elif isinstance(value, Iterable) and not isinstance(value, str):
        if about.metavar == "COL":
            raise UsageError(f"{option.name} takes a column's name, not a {type(value).__name__}.")
        texts = list(map(str, value))
    else:
        texts = [str(value)]
    parsed = []
    for text in texts if about.repeats else [",".join(texts)]:
        try:
            parsed.append(about.parser(text))
        except ValueError:
            message = f"{option.flag} takes {about.parser.takes}, not {quoted(text)}."
            raise UsageError(message, about.parser.hint) from None
    return tuple(parsed) if about.repeats else parsed[0]
