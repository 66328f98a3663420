from ..storage import require_version, to_json, write_whole

__all__ = ["require_version", "to_json", "write_whole"]
