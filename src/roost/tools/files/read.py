"""The read_file tool."""

import asyncio
from io import BytesIO
from typing import ClassVar

from roost.core.context import Context
from roost.core.tool import Action, Output
from roost.protocol.effects import Read
from roost.protocol.errors import ToolError
from roost.tools.files.content import MAX_DOCUMENT, MAX_WHOLE, is_notebook, require_size, text_encoding
from roost.tools.files.paging import page
from roost.tools.files.paths import locate, not_found
from roost.workspace.files import OpenFile
from roost.workspace.images import MAX_IMAGE, as_image, image_type


class ReadFile(Action, frozen=True):
    """Read a file. Optional: offset is the first line, limit the number of lines (for a PDF, pages)."""

    path: str
    offset: int = 1
    limit: int = 0
    column: int = 1  # the byte of the first line to start at; a page that ends inside a line names it
    pages: str | int = ""  # of a PDF, such as 3-7

    unlisted: ClassVar[tuple[str, ...]] = ("pages",)

    def effects(self, ctx: Context) -> list[Read]:
        return [Read(locate(ctx, self.path))]

    async def run(self, ctx: Context) -> str | Output:
        if min(self.offset, self.limit, self.column) < 0:
            raise ToolError("validation", "offset, limit and column cannot be negative.")
        path = locate(ctx, self.path)
        try:
            file = ctx.workspace.open(path)
        except FileNotFoundError:
            raise not_found(ctx, path) from None
        except IsADirectoryError:
            from roost.tools.files.search import list_folder

            return await list_folder(ctx, path)
        result: str | Output
        if file.head.startswith(b"%PDF-"):
            result = await self._pdf(ctx, file)
        elif file.whole:
            result = self._show(ctx, file)
        else:
            # Shielded so that the thread always starts, and closes the file.
            result = await asyncio.shield(asyncio.to_thread(self._show, ctx, file))
        ctx.workspace.files[ctx.agent_id].remember(path, file.version)
        return result

    def _show(self, ctx: Context, file: OpenFile) -> str | Output:
        with file:
            if self.pages:
                raise ToolError("validation", f"{self.path} is not a PDF. Use offset and limit, not pages.")
            if media_type := image_type(file.head):
                return self._image(ctx, file, media_type)
            mark, codec = text_encoding(file.head, self.path)
            window = (self.offset or 1, self.column or 1, self.limit, ctx.settings.tools.max_output)
            if is_notebook(self.path) and file.size <= MAX_DOCUMENT:
                from roost.tools.files.notebook import parsed

                if notebook := parsed(file.read_all()[len(mark) :].decode(codec, "replace")):
                    return page(BytesIO(notebook.shown().encode()), *window)
            if codec != "utf-8":
                require_size(self.path, file.size, MAX_WHOLE, "Convert it from UTF-16 to UTF-8 first.")
                return page(BytesIO(file.read_all()[len(mark) :].decode(codec, "replace").encode()), *window)
            if file.whole:
                return page(BytesIO(file.head[len(mark) :]), *window)
            with open(file.fd, "rb", closefd=False) as stream:
                stream.seek(len(mark))
                return page(stream, *window)

    async def _pdf(self, ctx: Context, file: OpenFile) -> str:
        from roost.tools.files.pdf import page_range, read_pages

        with file:
            first, last = page_range(str(self.pages), self.offset or 1, self.limit)
            require_size(self.path, file.size, MAX_DOCUMENT, "Split it, and read the parts.")
            data = file.read_all()
        return await read_pages(ctx, data, first, last, self.column or 1)

    def _image(self, ctx: Context, file: OpenFile, media_type: str) -> Output:
        if not ctx.model.info.vision:
            raise ToolError("business", f"{self.path} is an image, and this model cannot see images.")
        require_size(self.path, file.size, MAX_IMAGE, "Make a smaller copy of the image and read that.")
        image = as_image(media_type, file.read_all())
        return Output(f"{self.path} ({media_type}, {file.size:,} bytes)", images=(image,))
