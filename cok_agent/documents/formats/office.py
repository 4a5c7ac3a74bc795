"""The archive of XML parts that a Word, Excel or PowerPoint file is."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element, fromstring

from cok_agent.errors import InputError
from cok_agent.limits import MAX_TEXT_FILE, refuse_large

DEEPEST_LEVEL = 8
"""Of a list, counted from 0."""


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._names = archive, set(archive.namelist())
        self._size = 0

    def read(self, name: str) -> bytes:
        self._size += self._archive.getinfo(name).file_size
        refuse_large(MAX_TEXT_FILE, self._size)  # A part may be asked for any number of times.
        return self._archive.read(name)

    def parse(self, name: str) -> Element:
        """A part without its namespaces, which differ between dialects. An id of a relation stays as "r:id"."""
        root = fromstring(self.read(name))
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            if element.attrib:
                element.attrib = {_attribute_name(key): value for key, value in element.items()}
        return root

    def related(self, name: str) -> dict[str, str]:
        """The parts that a part points to, by the relation's id and by its type. The package itself is ""."""
        folder, file = posixpath.split(name)
        relations = posixpath.join(folder, "_rels", f"{file}.rels")
        if relations not in self._names:
            return {}
        parts: dict[str, str] = {}
        for relation in self.parse(relations):
            target = posixpath.normpath(posixpath.join(folder, relation.get("Target", ""))).lstrip("/")
            if target in self._names:
                parts[relation.get("Id", "")] = parts[relation.get("Type", "").rpartition("/")[2]] = target
        return parts

    @property
    def main(self) -> str:
        return self.related("")["officeDocument"]


def _attribute_name(qualified: str) -> str:
    name = qualified.rpartition("}")[2]
    return f"r:{name}" if "relationships}" in qualified else name


@contextmanager
def open_package(data: bytes, kind: str) -> Iterator[Package]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
            refuse_large(MAX_TEXT_FILE, sum(part.file_size for part in parts))
            yield Package(archive)
    except InputError:
        raise
    except Exception as error:  # A damaged file fails in the ZIP, zlib or XML layer, or lacks what a reader expects.
        raise InputError(_fault(data, kind)) from error


def _fault(data: bytes, kind: str) -> str:
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # The container of both old and encrypted files.
        if "EncryptedPackage".encode("utf-16-le") in data:
            return "is encrypted: save a copy without the password."
        return f"is in Office's format from before 2007, whatever its name: save it as {kind}."
    if not data.startswith(b"PK"):
        return f"is no {kind} file, whatever its name: save it as one." if data else "is empty."
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return "is cut short: save or download it again."
    return f"is damaged or no {kind} file: save it again."


def value(parent: Element | None, path: str, attribute: str = "val") -> str | None:
    """An attribute of the element at `path`, if both are there."""
    element = None if parent is None else parent.find(path)
    return None if element is None else element.get(attribute)
