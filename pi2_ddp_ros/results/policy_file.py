from ..policy_file import load_policy

__all__ = ["load_policy"]
