"""The report: one HTML file that works offline."""

from pathlib import Path

TEMPLATE_FOLDERS = [Path(__file__).resolve().with_name(name) for name in ("templates", "static")]
