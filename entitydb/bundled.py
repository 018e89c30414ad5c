"""Find the folders that ship beside the package."""

from pathlib import Path


def bundled(name: str) -> Path:
    """Locate `migrations` or `examples`: inside an installed wheel, or beside a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / f"_{name}"
    return installed if installed.is_dir() else package.parent / name
