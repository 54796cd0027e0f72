"""SequenceFiles and Avro files for tests, written without the product."""

import io
import struct
import zlib

import fastavro

IO = "org.apache.hadoop.io."
SYNC = bytes(range(16))


def vint(value):
    if -112 <= value <= 127:
        return struct.pack("b", value)
    magnitude = ~value if value < 0 else value
    size = (magnitude.bit_length() + 7) // 8
    return struct.pack("b", (-120 if value < 0 else -112) - size) + magnitude.to_bytes(size)


def text(data):
    return vint(len(data)) + data


# For each class: values as serialised, and as Java prints them.
SAMPLES = {
    "Text": [(text(data), data) for data in (b"", b"a\tb", b"\xc3\xa9" * 200)],
    "BytesWritable": [(b"\0\0\0\0", b""), (b"\0\0\0\2a\xff", b"61 ff")],
    "NullWritable": [(b"", b"(null)")],
    "BooleanWritable": [(b"\1", b"true"), (b"\0", b"false")],
    "FloatWritable": [(struct.pack(">f", float(n)), n) for n in (b"10.1", b"-1.0E7", b"0.001", b"1.5E-5", b"NaN")],
    "DoubleWritable": [
        (struct.pack(">d", float(n)), n) for n in (b"0.1", b"-0.0", b"1234567.0", b"1.0E100", b"-Infinity")
    ],
    "VIntWritable": [(vint(n), b"%d" % n) for n in (0, -113, 128, 2**31 - 1)],
    "VLongWritable": [(vint(n), b"%d" % n) for n in (-112, 127, -(2**63), 2**40)],
} | {
    name: [(n.to_bytes(size, signed=True), b"%d" % n) for n in (10, 9, -(2 ** (8 * size - 1)))]
    for name, size in (("ByteWritable", 1), ("ShortWritable", 2), ("IntWritable", 4), ("LongWritable", 8))
}


def sequence_file(records, key_class="Text", value_class="Text", kind="NONE", per_sync=3):
    """Return a SequenceFile of `records`, which are serialised keys and values."""
    names = text(f"{IO}{key_class}".encode()) + text(f"{IO}{value_class}".encode())
    codec = b"" if kind == "NONE" else text(f"{IO}compress.DefaultCodec".encode())
    data = [b"SEQ\6" + names + bytes([kind != "NONE", kind == "BLOCK"]) + codec + bytes(4) + SYNC]
    for start in range(0, len(records), per_sync):
        some = records[start : start + per_sync]
        if start > 0 or kind == "BLOCK":
            data.append(b"\xff" * 4 + SYNC)
        if kind == "BLOCK":
            data.append(vint(len(some)))
            for column in zip(*some, strict=True):
                data += [text(zlib.compress(b"".join(part))) for part in (map(vint, map(len, column)), column)]
            continue
        for key, value in some:
            stored = zlib.compress(value) if kind == "RECORD" else value
            data.append(struct.pack(">ii", len(key) + len(stored), len(key)) + key + stored)
    return b"".join(data)


AVRO_SCHEMA = {
    "type": "record",
    "name": "Row",
    "fields": [
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "ratio", "type": "float"},
        {"name": "note", "type": ["null", "string", "double", {"type": "array", "items": "long"}]},
        {"name": "tags", "type": {"type": "map", "values": "bytes"}},
        {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["A", "B"]}},
        {"name": "id", "type": {"type": "fixed", "name": "Id", "size": 2}},
        {"name": "next", "type": ["null", "Row"]},
    ],
}


def avro_row(chance, depth=1):
    return {
        "day": chance.randrange(20_000),
        "ratio": chance.choice([0.1, 2.0, 1e10, float("nan")]),
        "note": chance.choice([None, 'é "\\\n\x7f\u2014', 1e-4, 2.5, [1, -2]]),
        "tags": dict.fromkeys(
            chance.sample(["a", "zz", "key", "é", "long key", "7", "B"], chance.randint(0, 7)), b"\0\xe9"
        ),
        "kind": chance.choice("AB"),
        "id": b"a\xff",
        "next": avro_row(chance, 0) if depth else None,
    }


def avro_file(schema, rows, codec="null"):
    buffer = io.BytesIO()
    fastavro.writer(buffer, schema, rows, codec, sync_interval=300, sync_marker=SYNC)
    return buffer.getvalue()
