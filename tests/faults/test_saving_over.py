"""Saving over a file changes its content and nothing else, in both languages."""

import os
import stat
import struct

import pytest

import jgraph as jg
from jgraph import files
from jgraph.jvm.machine import java_class


@pytest.fixture(params=["python", "java"])
def save(request):
    graph = jg.Graph()
    model = jg.compile(graph, feeds={}, fetches={"y": graph.constant(1.0)})
    if request.param == "python":
        return model.save
    return lambda path: jg.to_java(model).save(java_class("java.io.File")(str(path)).toPath())


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_permissions_and_owners_are_kept(save, tmp_path, mode):
    (file := tmp_path / "m.jgm").touch()
    file.chmod(mode)
    if os.geteuid() == 0:
        os.chown(file, 1234, 4321)
    (tmp_path / "link").symlink_to(file)
    before = file.stat()
    save(tmp_path / "link")
    after = file.stat()
    assert after.st_size and (after.st_mode, after.st_uid, after.st_gid) == (
        before.st_mode,
        before.st_uid,
        before.st_gid,
    )


def test_what_is_not_a_writable_file_stays(save, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "locked").touch(0o444)
    for name, cause in (("pipe", "a pipe"), ("locked", "read-only"), (".", "a folder")):
        with pytest.raises(Exception, match=cause):
            save(tmp_path / name)
    assert sorted(os.listdir(tmp_path)) == ["locked", "pipe"]
    assert (tmp_path / "pipe").is_fifo() and not (tmp_path / "locked").read_bytes()


def test_the_partial_file_is_private(tmp_path):
    (tmp_path / "m").touch(0o640)
    with files.replacing(tmp_path / "m") as stream:
        assert stat.S_IMODE(os.fstat(stream.fileno()).st_mode) == 0o600


def test_an_access_list_is_kept(tmp_path):
    (file := tmp_path / "m").touch()
    # The owner and user 1234 may read, and the file's group may not.
    entries = [(0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(file, "system.posix_acl_access", acl)
    except (OSError, AttributeError):
        pytest.skip("This file system has no access lists.")
    with files.replacing(file) as stream:
        stream.write(b"new")
    assert os.getxattr(file, "system.posix_acl_access") == acl
