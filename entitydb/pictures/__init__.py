"""Draw worlds to Pillow images. This needs the `viewer` extra."""

from entitydb.errors import import_extra

import_extra("PIL.Image", "viewer")

from entitydb.pictures.painting import picture  # noqa: E402

__all__ = ["picture"]
