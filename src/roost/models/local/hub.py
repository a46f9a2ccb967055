"""Downloads from Hugging Face into its ordinary cache, which other programs share."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub  # loads its parts on first use

from roost.protocol.errors import ConfigError, ModelError, StorageError

PREFERRED_QUANTIZATIONS = ("Q4_K_M", "Q4_0", "Q8_0")
SHARD = r"-(\d{5})-of-(\d{5})\.gguf$"


class Refused(ModelError):
    """The hub answered, and will not give what was asked for."""


def choose_file(repository: str, quantization: str | None) -> str:
    with _explained(repository):
        listing = huggingface_hub.model_info(repository).siblings or ()
    names = sorted((entry.rfilename for entry in listing), key=lambda name: (len(name), name))
    # An mmproj file is a model's image encoder.
    files = [name for name in names if name.endswith(".gguf") and "mmproj" not in name]
    files = [name for name in files if name == shards(name)[0]]
    if not files:
        raise ConfigError(f"{repository} has no GGUF file. Such repositories' names usually end in -GGUF.")
    for wanted in (quantization,) if quantization else PREFERRED_QUANTIZATIONS:
        for file in files:
            if re.search(rf"(^|[-._/]){re.escape(wanted)}[-./]", file, re.IGNORECASE):
                return file
    if len(files) == 1 and not quantization:
        return files[0]
    raise ConfigError(
        f"{repository} has no {quantization or PREFERRED_QUANTIZATIONS[0]} file. "
        f"Name one of these as {repository}/FILE: {', '.join(files[:30])}"
    )


def shards(file: str) -> list[str]:
    """Every part of the model that `file` belongs to, in order."""
    split = re.search(SHARD, file)
    if not split or not int(split[2]):
        return [file]
    return [f"{file[: split.start()]}-{part + 1:05}-of-{split[2]}.gguf" for part in range(int(split[2]))]


def download(repository: str, files: Sequence[str], report: Callable[[str], None]) -> Path:
    """Returns the first file; the others lie beside it. The hub's client keeps only whole files."""
    cached = [huggingface_hub.try_to_load_from_cache(repository, file) for file in files]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).absolute()
    size = 0
    for file in files:
        with _explained(f"{repository}/{file}"):
            plan = huggingface_hub.hf_hub_download(repository, file, dry_run=True)
        size += (plan.file_size or 0) if plan.will_download else 0
    cache = Path(huggingface_hub.constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    if size > (free := shutil.disk_usage(cache).free):
        raise StorageError(f"{repository} needs {_size(size)} in {cache}, which has {_size(free)} free.")
    report(f"Downloading {repository} ({_size(size)}), once, to {cache}")
    with _explained(repository):
        paths = [huggingface_hub.hf_hub_download(repository, file) for file in files]
    return Path(paths[0]).absolute()


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


@contextmanager
def _explained(subject: str) -> Iterator[None]:
    """The client raises its own errors, its HTTP library's and the disk's, often one inside another."""
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403, 404):
            hint = "check the name" if status == 404 else "it is blocked, misspelt, or needs HF_TOKEN"
            raise Refused(f"Hugging Face refused {subject} (HTTP {status}: {hint}).") from error
        reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
        raise ModelError(f"Cannot download {subject} from Hugging Face: {reason}") from error
