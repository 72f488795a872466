"""What the writers for Word and Excel share."""

import io
import re
import unicodedata
import zipfile
from typing import Any

from rfcli.text import visible


def one_line(text: str) -> str:
    """On one line, and without the characters that XML forbids."""
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", visible(re.sub(r"[\t\r\n]", " ", text)))


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def undated(save: Any) -> bytes:
    """Both libraries stamp the archive and its properties with the time."""
    dated, result = io.BytesIO(), io.BytesIO()
    save(dated)
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == "docProps/core.xml":
                content = re.sub(rb"<dcterms:(created|modified)\b.*?</dcterms:\1>", b"", content)
            packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            target.writestr(zipfile.ZipInfo(name), content, packing, compresslevel=1)
    return result.getvalue()
