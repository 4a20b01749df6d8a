"""Find a built site's broken links, and anything that it would load from another host."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

CSS_ADDRESS = re.compile(r"""(?:url\(|@import\s+(?=["']))\s*["']?([^"')\s]+)""")


class Page(HTMLParser):
    """A page's anchors, the addresses that it links to, and those that it loads."""

    def __init__(self, path: Path):
        super().__init__()
        self.anchors: set[str] = set()
        self.links: list[str] = []
        self.loads: list[str] = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if not value:
                continue
            if name == "id":
                self.anchors.add(value)
            elif name == "href" and tag == "a":
                self.links.append(value)
            elif name in {"href", "src", "data", "poster"}:
                self.loads.append(value)
            elif name == "style":
                self.loads += CSS_ADDRESS.findall(value)

    def handle_data(self, data: str) -> None:
        if self.lasttag == "style":
            self.loads += CSS_ADDRESS.findall(data)


def problems(site: Path) -> Iterator[str]:
    """One line for each fault. Links that a reader may follow to other hosts are not tried."""
    site = site.resolve()
    pages = {path: Page(path) for path in sorted(site.rglob("*.html"))}
    loads = [(path, address) for path, page in pages.items() for address in page.loads]
    for sheet in sorted(site.rglob("*.css")):
        loads += [(sheet, address) for address in CSS_ADDRESS.findall(sheet.read_text(encoding="utf-8"))]
    links = [(path, address) for path, page in pages.items() for address in page.links]

    for path, address in loads:
        if urlsplit(address).netloc:
            yield f"{path.relative_to(site)} loads from another host: {address}"
    for path, address in loads + links:
        parts = urlsplit(address)
        if parts.scheme or parts.netloc:
            continue
        target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
        if not (target.is_file() and target.is_relative_to(site)):
            yield f"{path.relative_to(site)} has a broken link: {address}"
        elif parts.fragment and target in pages and unquote(parts.fragment) not in pages[target].anchors:
            yield f"{path.relative_to(site)} links to a missing anchor: {address}"
