"""Plain words for the built-in scanners, whose ids are for the config and for JSON."""

_LABELS = {
    "config_retention": "Required lines",
    "gates": "Builds and tests",
    "policy": "Policy",
    "reverse_impact": "Changed interfaces",
    "scar_list": "Protected code",
    "shadow_conflict": "Hidden or copied files",
    "three_way_diff": "Lost changes",
}


def scanner_label(scanner: str) -> str:
    """A plug-in goes by its own name."""
    return _LABELS.get(scanner, scanner)
