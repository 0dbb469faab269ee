"""`serve`: a warehouse's pages and the search of each study, over HTTP. It only reads files, and needs no Spark."""

from sciatlas.views.server.listening import serving

__all__ = ["serving"]
