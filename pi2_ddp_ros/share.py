"""Where the bundled configs and URDFs are."""

from pathlib import Path


def share_folder() -> Path:
    """Return the checkout, or share/pi2_ddp_ros of the prefix that pip or colcon installed to."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent, parent / "share" / "pi2_ddp_ros"):
            if (folder / "urdf" / "puma560.urdf").is_file():
                return folder
    raise FileNotFoundError("the installation of pi2_ddp_ros lacks its share folder")


def bundled(folder: str, suffix: str) -> dict[str, Path]:
    """Return the bundled files of one kind, by name."""
    return {path.stem: path for path in sorted((share_folder() / folder).glob(f"*{suffix}"))}
