"""A private desktop: Xvfb, a window manager, a session bus and its accessibility bus."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress

import pytest

from tests.support.user import until


def need_programs(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        stop = pytest.fail if os.environ.get("CI") and os.uname().sysname == "Linux" else pytest.skip
        stop(f"needs {', '.join(missing)}")


@contextmanager
def running(command, env, **streams):
    """A program that ends, with its children, when the block does."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL} | streams
    with subprocess.Popen(command, env=env, text=True, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def virtual_desktop(size="1600x1000"):
    """Gives the environment variables that put a program on it."""
    need_programs("Xvfb", "dbus-daemon", "openbox", "xdotool")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        env = {
            "XDG_RUNTIME_DIR": folder,
            "LANG": "C.UTF-8",
            "GSETTINGS_BACKEND": "memory",
            "GIO_USE_VFS": "local",
        }

        def whole():
            return {"PATH": os.environ["PATH"], "HOME": folder} | env

        def start(*command):
            return stack.enter_context(running(command, whole()))

        screen = start(
            "Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"
        )
        env["DISPLAY"] = f":{int(screen.stdout.readline())}"
        # It starts the accessibility bus when a program first asks for it.
        bus = start("dbus-daemon", "--session", "--print-address", f"--address=unix:path={folder}/bus")
        env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
        start("openbox")
        managed = ["xdotool", "get_num_desktops"]
        until(lambda: subprocess.run(managed, env=whole(), capture_output=True, check=False).returncode == 0)
        yield env
