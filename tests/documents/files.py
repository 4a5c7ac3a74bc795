"""Documents for tests, written by other libraries than those that read them."""

from fpdf import FPDF
from PIL import Image

from cok_agent.documents import chunk, load_documents
from cok_agent.report import headings_of
from cok_agent.statements import read_statements

SCAN = object()


def write_pdf(path, *pages, password=None):
    pdf = FPDF()
    pdf.set_font("Helvetica", size=12)
    if password is not None:
        pdf.set_encryption(owner_password="owner", user_password=password)
    for page in pages:
        pdf.add_page()
        if page is SCAN:
            pdf.image(Image.new("L", (200, 200), 128))
        elif page:
            pdf.multi_cell(120, 6, page, align="L")
    pdf.output(path)
    return path


def write_folder(folder, **texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.md").write_text(text)
    return folder


def text_of(path):
    return "\n\n".join(document.page_content for document in load_documents(path))


def statements_of(path):
    """Each statement of a file as a check gets it, from its chunk, after its context."""
    return [
        f"{statement.context} > {statement.text}"
        for one in chunk(load_documents(path))
        for statement in read_statements(
            one.page_content, ", ".join(headings_of(one.metadata.get("title"), one.metadata))
        )
    ]
