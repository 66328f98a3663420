"""`python -m pi2_ddp_ros`, for where `pi2-ddp` is not on the path."""

from .cli import command

if __name__ == "__main__":
    command()
