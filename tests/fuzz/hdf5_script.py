"""An HDF5 file as a script, from which hdf5_script.c writes its like."""

import contextlib
import json

import h5py
import numpy as np

START = b"HDF5 script"
MOST_CHUNK_BYTES, MOST_VALUES = 600, 12


def record(about, content=b""):
    return b"\n@" + json.dumps(about, separators=(",", ":")).encode() + content


def with_values(about, stored, read):
    dtype, shape = stored.dtype, stored.shape
    about |= {"kind": dtype.kind, "bytes": dtype.itemsize, "shape": shape}
    if dtype.kind in "uif":
        about |= {"big": int(dtype.byteorder == ">"), "bits": 8 * dtype.itemsize, "bias": 0}
    values = np.arange(1, 8)
    with contextlib.suppress(OSError):  # h5py lacks most filters
        values = np.ravel(read())
    if dtype.kind == "O":
        words = [word.encode() if isinstance(word, str) else word for word in values]
        return record(about, b"\0".join(words))
    if dtype.kind in "uif" and np.isfinite(values).all():
        return record(about | {"numbers": values[:MOST_VALUES].tolist()})
    return record(about, values[: None if dtype.kind == "S" else MOST_VALUES].tobytes())


def mapping(source):
    first, last = np.array(source.vspace.get_select_bounds())
    place = {"start": first.tolist(), "shape": (last + 1 - first).tolist()}
    return {"file": source.file_name, "dataset": source.dset_name, **place}


def dataset(path, stored, with_chunk):
    about, creation = {"dataset": path}, stored.id.get_create_plist()
    filters = [creation.get_filter(i) for i in range(creation.get_nfilters())]
    if stored.chunks:
        about |= {"chunks": stored.chunks, "filters": [[f[0], *f[2][:2]] for f in filters]}
        about |= {"bare edges": 0}
    elif stored.is_virtual:
        about["virtual"] = [mapping(source) for source in stored.virtual_sources()]
    else:
        about |= {"external": stored.external[0][0]} if stored.external else {"compact": 0}
    if stored.dtype.kind in "uif" and stored.fillvalue:
        about["fill"] = float(np.nan_to_num(stored.fillvalue))
    script = with_values(about, stored, lambda: stored[()])
    if with_chunk and filters and stored.id.get_num_chunks():
        start = stored.id.get_chunk_info(0).chunk_offset
        skipped, chunk = stored.id.read_direct_chunk(start)
        if len(chunk) <= MOST_CHUNK_BYTES:
            script += record({"chunk": start, "skipped": skipped}, chunk)
    return script


def add_node(records, node):
    if isinstance(node, h5py.Dataset):
        is_first = not any(b'@{"chunk"' in earlier for earlier in records)
        records.append(dataset(node.name[1:], node, is_first))
    elif node.attrs or not len(node):
        records.append(record({"group": node.name}))
    for name in node.attrs:
        about, stored = {"attribute": name}, node.attrs.get_id(name)
        records.append(with_values(about, stored, lambda name=name: node.attrs[name]))
    for name in node if isinstance(node, h5py.Group) else ():
        link = node.get(name, getlink=True)
        if isinstance(link, h5py.HardLink):
            add_node(records, node[name])
        else:
            about = {"link": f"{node.name}/{name}", "to": link.path}
            records.append(record(about | {"file": getattr(link, "filename", None)}))


def of(path):
    """A damaged file gives as much as can be read."""
    records = []
    with contextlib.suppress(OSError, KeyError, RuntimeError), h5py.File(path) as file:
        add_node(records, file)
    return START + b"".join(records)
