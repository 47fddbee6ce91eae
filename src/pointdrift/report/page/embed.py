"""Figures and tables as parts of one HTML file."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup
from PIL import Image

from pointdrift.report.claims.rules import Verdict

_NARROWEST, _WIDEST = 400, 1800
#: WebP holds no more.
_TALLEST = 16_000
_VERDICTS = {verdict.value: verdict.name.lower() for verdict in Verdict}
# Only what report/table.py writes is markup, so that no name can become a tag, a link or a list.
_MARKDOWN = MarkdownIt("zero").enable(["table", "emphasis", "escape"])


@dataclass(frozen=True)
class Picture:
    webp: bytes
    width: int
    height: int

    @property
    def address(self) -> str:
        return f"data:image/webp;base64,{base64.b64encode(self.webp).decode()}"


def pictures(folder: Path, files: Sequence[Path], budget: int) -> dict[Path, Picture]:
    """PNG files as WebP, in about `budget` bytes. What a small picture leaves over goes to larger ones."""
    made: dict[Path, Picture] = {}
    for file in sorted(files, key=lambda file: (folder / file).stat().st_size):
        made[file] = _picture(folder / file, max(1, budget // (len(files) - len(made))))
        budget -= len(made[file].webp)
    return made


def _picture(path: Path, most_bytes: int) -> Picture:
    with Image.open(path) as file:
        image = file.convert("RGB")
    image.thumbnail((_WIDEST, _TALLEST))
    while True:
        image.save(stream := io.BytesIO(), "webp", quality=75, method=2)
        if stream.tell() <= most_bytes or image.width <= _NARROWEST:
            return Picture(stream.getvalue(), *image.size)
        width = 0.9 * image.width * math.sqrt(most_bytes / stream.tell())
        image.thumbnail((max(_NARROWEST, round(width)), _TALLEST))


def table(path: Path) -> Markup:
    """A table's Markdown file as HTML. Each block scrolls alone, and a verdict is marked for its colour."""
    html = _MARKDOWN.render(path.read_text(encoding="utf-8"))
    if path.stem == "claims":
        for text, name in _VERDICTS.items():
            html = html.replace(
                f"<td>{text}</td>\n</tr>", f'<td><span class="verdict {name}">{text}</span></td>\n</tr>'
            )
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    return Markup(html.replace("</table>", "</table></div>"))
