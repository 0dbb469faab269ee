"""From a graph to a map: nested levels, ids that last, labels and a layout."""
