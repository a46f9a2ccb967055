"""Puts a folder back as it was, without touching the files that did not change."""

import os
import shutil


def save(folder, copy):
    shutil.copytree(folder, copy, symlinks=True)


def restore(folder, copy):
    for name in os.listdir(folder):
        path, saved = folder / name, copy / name
        if _is_folder(path) and _is_folder(saved):
            restore(path, saved)
        elif _is_folder(path):
            shutil.rmtree(path)
        elif not os.path.lexists(saved) or _stamp(path) != _stamp(saved):
            path.unlink()
    for name in set(os.listdir(copy)) - set(os.listdir(folder)):
        if _is_folder(copy / name):
            save(copy / name, folder / name)
        else:
            shutil.copy2(copy / name, folder / name, follow_symlinks=False)


def _is_folder(path):
    return path.is_dir() and not path.is_symlink()


def _stamp(path):
    status = path.lstat()
    return status.st_size, status.st_mtime_ns
