"""The configuration: what can be set, and how a YAML file becomes one."""

from sciatlas.config.loading import load_config
from sciatlas.config.model import Config

__all__ = ["Config", "load_config"]
