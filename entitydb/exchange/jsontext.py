"""Parse JSON strictly: what Python's reader would quietly accept or drop is an error."""

import json
from collections import Counter
from typing import Any

from entitydb.errors import InvalidValue
from entitydb.schema.values import MAX_JSON_DEPTH, shown


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InvalidValue(f"The key {shown(key)} appears twice. Keep one.")
    return made


_decode = json.JSONDecoder(object_pairs_hook=_object).decode


def parse_json(text: str) -> Any:
    try:
        return _decode(text)
    except InvalidValue:
        raise
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InvalidValue(f"This is not JSON: {cause} at character {error.pos + 1}.") from None
    except RecursionError:
        raise InvalidValue(f"This is nested over {MAX_JSON_DEPTH} levels deep.") from None
    except ValueError:
        raise InvalidValue("A number here has too many digits.") from None
